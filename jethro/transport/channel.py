"""gRPC settings for both ends of a connection, kept together because they must agree."""

DEFAULT_SERVER = "127.0.0.1:50051"

# Without pings, a job on a frozen or vanished peer would wait for ever.
_PINGS = (
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
)

CHANNEL_OPTIONS = (
    *_PINGS,
    ("grpc.max_receive_message_length", -1),
    # Each client has connections of its own, which is how an open server tells callers apart before it reads a request.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.lb_policy_name", "round_robin"),
    # Jethro is an internal service: a web proxy in the environment is not meant for it.
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Allows frequent DNS lookups. A rolling restart replaces every address well within the default of 30 s.
    ("grpc.dns_min_time_between_resolutions_ms", 1_000),
)

SERVER_OPTIONS = (
    *_PINGS,
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    # Makes clients reconnect, which is when they find new replicas. Calls in progress keep their old connection.
    ("grpc.max_connection_age_ms", 30_000),
    # Keeps flow-control windows small. Otherwise gRPC buffers megabytes of each request that is not being read yet.
    ("grpc.http2.bdp_probe", 0),
    # Lets a burst of calls through to Jethro, whose refusal has a retry delay. gRPC's is a bare CANCELLED.
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
    ("grpc.server_max_unrequested_time_in_server", 600),
    # Bounds on connections that say nothing. gRPC has none for each caller.
    ("grpc.server_handshake_timeout_ms", 10_000),
    ("grpc.max_allowed_incoming_connections", 10_000),
    # By default a second server would share a port in use, silently.
    ("grpc.so_reuseport", 0),
)
