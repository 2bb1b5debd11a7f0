import { writeFileSync } from 'node:fs'
import { corpus } from 'vitest-llm-data'
import { DATA, measureInVitest, withScratchFolder } from './support.js'

export const title = 'How often each preset opens its data, and encodes a row of it'

const ROWS = 2000
const PRESETS = [
  'dataset',
  'dataset, with similarity',
  'chat',
  'preference',
  'retrieval QA',
  'pre-training, corpus',
  'pre-training, Python loader',
  'tokenizer release',
  'tokenizer release, with a rival',
]

/** One row holds a word that no other has, so its encodings can be counted. */
async function writeFiles(folder) {
  const texts = []
  for await (const text of corpus(`${DATA}/text/en`)) if (text.length > 300) texts.push(text.slice(0, 300))
  const rows = texts.slice(0, ROWS).map((text, i) => (i === ROWS - 1 ? `Zymurgist ${text}` : text))
  const said = (role, content) => ({ role, content })
  const shapes = {
    text: (text) => ({ text }),
    chat: (text, i) => ({ messages: [said('user', `Question ${i}?`), said('assistant', text)] }),
    pairs: (text, i) => ({
      prompt: [said('user', `Question ${i}?`)],
      chosen: [said('assistant', text)],
      rejected: [said('assistant', 'No.')],
    }),
    qa: (text, i) => ({ question: `${text}?`, answers: [`Answer ${i}`], context: `It is Answer ${i}.` }),
  }
  for (const [name, shape] of Object.entries(shapes))
    writeFileSync(`${folder}/${name}.jsonl`, rows.map((text, i) => `${JSON.stringify(shape(text, i))}\n`).join(''))
}

export function run() {
  return withScratchFolder(async (FOLDER) => {
    await writeFiles(FOLDER)
    return PRESETS.map((PRESET) => ({ preset: PRESET, ...measureInVitest('reads', { FOLDER, PRESET }) }))
  })
}
