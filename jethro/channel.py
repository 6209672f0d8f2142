"""gRPC settings for both ends of a connection, kept together because they must agree."""

DEFAULT_SERVER = "127.0.0.1:50051"
MAX_DOCUMENT_BYTES = 64 << 20

CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.lb_policy_name", "round_robin"),
    # Jethro is an internal service: a web proxy in the environment is not meant for it.
    ("grpc.enable_http_proxy", 0),
    # Without pings, a job on a vanished peer would wait for ever.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
)

SERVER_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_DOCUMENT_BYTES + (1 << 16)),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    # A burst of calls should meet the balancer's refusal with its retry delay, not gRPC's bare CANCELLED.
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
    ("grpc.server_max_unrequested_time_in_server", 600),
    # By default a second server would share a port in use, silently.
    ("grpc.so_reuseport", 0),
)
