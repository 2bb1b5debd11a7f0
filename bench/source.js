import { appendFileSync, readFileSync, rmSync } from 'node:fs'
import { corpus, loadTokenizer } from 'vitest-llm-data'
import { DATA, MB, measureInVitest, withScratchFolder } from './support.js'

export const title = 'toMatchSource: conversations against the chat preset, and shards from 100 MB to 1 GB of text'

const TOKENIZER = `${DATA}/tokenizers/smollm2`
const CONVERSATIONS = 100_000
const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')
const tokenizer = await loadTokenizer(TOKENIZER)

/** Each copy of a text starts and ends with its number, so that no two rows are alike. */
function numbered(text, copy) {
  return `${copy}. ${text.trim()} (${copy})`
}

/** The ids of `numbered`, in three pieces, of which the text itself is encoded once. */
const encoded = new Map()
async function idsOf(text, copy) {
  const pieces = [`${copy}.`, ` ${text.trim()}`, ` (${copy})`]
  for (const piece of pieces) if (!encoded.has(piece)) encoded.set(piece, await tokenizer.encode(piece))
  return pieces.flatMap((piece) => encoded.get(piece))
}

async function writeChats(folder) {
  const sample = readFileSync(`${DATA}/chat/tulu3-sft-sample.jsonl`, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line).messages)
  const [open, close] = [new Map(), await tokenizer.encode('<|im_end|>\n')]
  for (const role of ['system', 'user', 'assistant']) open.set(role, await tokenizer.encode(`<|im_start|>${role}\n`))
  for (let copy = 0; copy * sample.length < CONVERSATIONS; copy++) {
    const prepared = []
    for (const messages of sample.toReversed()) {
      const turns = []
      for (const { role, content } of messages) turns.push(open.get(role), await idsOf(content, copy), close)
      prepared.push({ input_ids: turns.flat() })
    }
    const rows = sample.map((messages) => ({
      messages: messages.map(({ role, content }) => ({ role, content: numbered(content, copy) })),
    }))
    appendFileSync(`${folder}/chat.jsonl`, lines(rows))
    appendFileSync(`${folder}/prepared.jsonl`, lines(prepared))
  }
}

/** A source file, and its documents in another order in one shard. */
async function writeText(folder, texts, size) {
  for (const name of ['text.jsonl', 'text.bin']) rmSync(`${folder}/${name}`, { force: true })
  const bytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0)
  for (let copy = 0; copy * bytes < size; copy++) {
    const ids = []
    for (const text of texts.toReversed()) ids.push(await idsOf(text, copy), [tokenizer.special.eos])
    appendFileSync(`${folder}/text.jsonl`, lines(texts.map((text) => ({ text: numbered(text, copy) }))))
    appendFileSync(`${folder}/text.bin`, Uint16Array.from(ids.flat()))
  }
}

export function run() {
  return withScratchFolder(async (FOLDER) => {
    const table = []
    function add(what, CASE, peer) {
      const { seconds, peak, rows } = measureInVitest('source', { FOLDER, TOKENIZER, CASE })
      table.push({
        what,
        rows,
        seconds: seconds.toFixed(1),
        ratio: (seconds / (peer ?? seconds)).toFixed(2),
        'peak MB': Math.round(peak / MB),
      })
      return seconds
    }
    await writeChats(FOLDER)
    add('the same, matched to prepared rows', 'conversations', add('the chat preset', 'preset'))
    const texts = []
    for await (const text of corpus(`${DATA}/text/en`)) if (text.trim()) texts.push(text)
    await writeText(FOLDER, texts, 100 * MB)
    const small = add('100 MB of text, to its shard', 'shards')
    add('the same, in windows of 1,024 tokens', 'windows', small)
    await writeText(FOLDER, texts, 1000 * MB)
    add('1 GB of text, to its shard', 'shards', small)
    return table
  })
}
