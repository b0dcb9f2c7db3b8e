import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A bag of words, so that texts which share words are near each other. */
function embed(text, dimension) {
  const vector = new Float32Array(dimension).fill(0.001);
  for (const word of text.toLowerCase().split(/\s+/)) {
    vector[createHash("md5").update(word).digest().readUInt16LE() % dimension] += 1;
  }
  return vector;
}

/** Stands in for OpenAI's embeddings on loopback. `texts` is all that it was sent; while `down` it answers 401. */
export async function startEmbedder(dimension = 64) {
  const embedder = { dimension, texts: [], down: false, close: () => server.close() };
  const server = createServer(async (request, response) => {
    const { input, encoding_format } = await json(request);
    const texts = [input].flat();
    embedder.texts.push(...texts);
    const data = texts.map((text, index) => {
      const vector = embed(text, dimension);
      return {
        index,
        embedding: encoding_format === "base64" ? Buffer.from(vector.buffer).toString("base64") : [...vector],
      };
    });
    response.writeHead(embedder.down ? 401 : 200, { "content-type": "application/json", connection: "close" });
    response.end(JSON.stringify(embedder.down ? { error: { message: `no key for ${texts}` } } : { data }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(embedder, { url: `http://127.0.0.1:${server.address().port}/v1` });
}
