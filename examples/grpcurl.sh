#!/bin/sh
# Calls a running service with grpcurl, which learns the contract by reflection. Usage: grpcurl.sh [HOST:PORT]
set -e
server=${1:-localhost:50051}

grpcurl -plaintext "$server" jethro.v1.ParserService/ListLanguages
grpcurl -plaintext -d '{"source": "en", "target": "de", "format": "FORMAT_HTML", "text": "<p>Good <b>morning</b>.</p>"}' \
    "$server" jethro.v1.ParserService/Translate
