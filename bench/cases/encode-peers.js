// Times one tokenizer in Node, from files to totals: `encode-peers.js PEER TOKENIZER_JSON FOLDER`.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'

const [peer, file, folder] = process.argv.slice(2)

async function ours(options) {
  const tokenizer = await loadTokenizer(file, options)
  return async () => {
    const { tokens, documents, exactDocumentRatio, utf8Bytes } = await measureTokenizer(tokenizer, corpus(folder))
    return { tokens, exact: Math.round(documents * exactDocumentRatio), utf8Bytes }
  }
}

/** Three batches in flight, which is how the binding is fastest. */
function inBatches(roundTrip) {
  return async () => {
    const totals = { tokens: 0, exact: 0 }
    const add = async (texts) => {
      const { ids, decoded } = await roundTrip(texts)
      for (const [i, text] of texts.entries()) {
        totals.tokens += ids[i].length
        totals.exact += Number(decoded[i] === text)
      }
    }
    const flying = []
    const batch = []
    for await (const text of corpus(folder))
      if (batch.push(text) === 500 && flying.push(add(batch.splice(0))) === 3) await flying.shift()
    await Promise.all([...flying, add(batch)])
    return totals
  }
}

const loaders = {
  fast: () => ours({}),
  unthreaded: () => ours({ workers: 0 }),
  reference: () => ours({ engine: 'reference' }),
  async binding() {
    const tokenizer = (await import('tokenizers')).Tokenizer.fromFile(file)
    return inBatches(async (texts) => {
      const ids = (await tokenizer.encodeBatch(texts, { addSpecialTokens: false })).map((each) => each.getIds())
      return { ids, decoded: await tokenizer.decodeBatch(ids, false) }
    })
  },
  transformersJs() {
    process.env.ORT_DISABLE_TELEMETRY = '1'
    const { PreTrainedTokenizer } = createRequire(resolve('test/peers/package.json'))('@huggingface/transformers')
    const tokenizer = new PreTrainedTokenizer(JSON.parse(readFileSync(file, 'utf8')), {})
    return inBatches((texts) => {
      const ids = texts.map((text) => tokenizer.encode(text, { add_special_tokens: false }))
      return { ids, decoded: tokenizer.batch_decode(ids, { clean_up_tokenization_spaces: false }) }
    })
  },
}

const loading = performance.now()
const work = await loaders[peer]()
const start = performance.now()
const totals = await work()
console.log(
  'RESULT',
  JSON.stringify({ ...totals, seconds: (performance.now() - start) / 1000, load: (start - loading) / 1000 }),
)
