// Cover one song through `pianofi serve`: node cover.js HOST:PORT SONG OUT.mid
// Reads the bearer token from PIANOFI_TOKEN. Use grpc.credentials.createSsl() for a server with TLS.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const CHUNK_BYTES = 1 << 20;
const TRIES = 12;

const [address, song, out] = process.argv.slice(2);
const proto = fileURLToPath(new URL("../../protos/pianofi/v1/pianofi.proto", import.meta.url));
const { Pianofi } = grpc.loadPackageDefinition(loader.loadSync(proto)).pianofi.v1;
const client = new Pianofi(address, grpc.credentials.createInsecure(), { "grpc.max_receive_message_length": 64 << 20 });
const metadata = new grpc.Metadata();
if (process.env.PIANOFI_TOKEN) metadata.set("authorization", `Bearer ${process.env.PIANOFI_TOKEN}`);

async function* parts(header) {
  yield { header };
  for await (const chunk of createReadStream(song, { highWaterMark: CHUNK_BYTES })) yield { chunk };
}

function upload(header) {
  return new Promise((resolve, reject) => {
    const call = client.uploadCover(metadata);
    call.on("data", (event) => (event.cover ? resolve(event.cover) : console.log(`finished ${event.finishedStage}`)));
    call.on("error", reject);
    Readable.from(parts(header)).on("error", reject).pipe(call);
  });
}

async function cover() {
  const digest = createHash("sha256");
  for await (const chunk of createReadStream(song)) digest.update(chunk);
  const header = { size: (await stat(song)).size, sha256: digest.digest("hex") };
  for (let tries = 1; ; tries++) {
    try {
      return await upload(header);
    } catch (error) {
      // UNAVAILABLE means busy or restarting. RESOURCE_EXHAUSTED means too large, and would only fail again.
      if (error.code !== grpc.status.UNAVAILABLE || tries === TRIES) throw error;
      console.log(`retrying: ${error.details}`);
      await sleep(Math.min(200 * 2 ** tries, 5000) * (0.5 + Math.random() / 2));
    }
  }
}

try {
  const result = await cover();
  await writeFile(out, result.midi, { flag: "wx" });
  console.log(`${result.expert} won; wrote ${out}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  client.close();
}
