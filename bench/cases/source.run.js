import { afterAll, afterEach, expect, test } from 'vitest'
import { batches, conversations, corpus, loadTokenizer, shards } from 'vitest-llm-data'
import { describeChatData } from 'vitest-llm-data/presets'
import { peakMemory } from './peak-memory.js'

const { FOLDER, TOKENIZER, CASE } = process.env
const tokenizer = await loadTokenizer(TOKENIZER)
const [chats, text] = [conversations(`${FOLDER}/chat.jsonl`), corpus(`${FOLDER}/text.jsonl`)]
const stored = shards(`${FOLDER}/text.bin`, { dtype: 'uint16' })
const MATCHED = {
  conversations: [batches(`${FOLDER}/prepared.jsonl`), chats],
  shards: [stored, text],
  windows: [stored.map((batch) => batch), text],
}

const start = performance.now()
if (CASE === 'preset') describeChatData({ data: chats, tokenizer, print: false, timeout: 0 })
else test(CASE, () => expect(MATCHED[CASE][0]).toMatchSource(MATCHED[CASE][1], { tokenizer }))

let rows
afterEach(({ task }) => void (rows ??= task.meta.llmData[0].checked))
afterAll(() => {
  const seconds = (performance.now() - start) / 1000
  process.stdout.write(`\nRESULT ${JSON.stringify({ rows, seconds, peak: peakMemory() })}\n`)
})
