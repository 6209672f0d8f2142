// Translates standard input, with a client made from the protos alone.
// Usage: npm install && node translate.js en de [HOST:PORT] < letter.txt
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const [source, target, server = "localhost:50051"] = process.argv.slice(2);
const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
const { jethro } = grpc.loadPackageDefinition(protoLoader.loadSync("jethro/v1/parser.proto", { includeDirs, defaults: true }));
const client = new jethro.v1.ParserService(server, grpc.credentials.createInsecure());

const metadata = new grpc.Metadata();
if (process.env.JETHRO_TOKEN) metadata.set("authorization", `Bearer ${process.env.JETHRO_TOKEN}`);

try {
  for await (const response of client.translate({ source, target, content: await buffer(process.stdin) }, metadata)) {
    if (response.content) process.stdout.write(response.content);
    for (const warning of response.warnings) console.error(`line ${warning.line}: ${warning.message}`);
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  client.close();
}
