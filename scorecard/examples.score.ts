import { resolve } from 'node:path'
import {
  chatTemplate,
  conversations,
  dataset,
  defineFormat,
  llmStudio,
  markerChat,
  promptCompletion,
} from 'vitest-llm-data'
import { preferencePairs, tokenize } from 'vitest-llm-data'
import { anyModel, modelFor, named } from './chat/models.ts'
import {
  below,
  CHATS,
  hide,
  MULTI,
  PAIRS,
  ROWS,
  sample,
  SINGLE,
  withContent,
  WORDY,
  write,
  type Json,
} from './chat/rows.ts'
import { encodeChat } from './chat/trainer.ts'
import { plant, quiet } from './harness.ts'

const examplesOf = (file, { tokenizer }, format) => tokenize(conversations(file), { tokenizer, format })
const lengthOf = async (model, row) => (await encodeChat(model, row)).ids.length
const LONG_TEXT = WORDY.slice(0, 24)
  .map(({ messages }) => messages.at(-1).content)
  .join('\n\n')

/** `limit` takes the tokens of a row that is longer than all others, and gives the `maxLength` that harms it. */
function cut(code, label, { long, limit, truncate = 'right' as 'left' | 'right', suits = anyModel }) {
  plant(code, label, async ({ seed, random, pick, expect }) => {
    const model = await modelFor(seed, suits)
    const bad = withContent(pick(SINGLE), long, (text) => `${LONG_TEXT}\n\n${text}`)
    const format = chatTemplate({ maxLength: limit(await encodeChat(model, bad), pick), truncate })
    const { file, at } = hide(random, sample(random, SINGLE), bad)
    return { at, check: () => expect(examplesOf(file, model, format)).toSurviveTruncation() }
  })
}

cut('no-trained-tokens', 'the question fills the limit', {
  long: 0,
  limit: ({ turns }, pick) => turns[0].end - pick([0, 1, 30]),
})
cut('truncated-ending', 'the answer is cut', { long: 1, limit: ({ turns }, pick) => turns[1].end - pick([1, 2, 30]) })
cut('truncated-ending', 'only the stop token is cut', {
  long: 1,
  limit: ({ turns }) => turns[1].stop,
  suits: ({ unclosed }) => !unclosed,
})
cut('prompt-truncated', 'a cut from the left', {
  long: 0,
  truncate: 'left',
  limit: ({ ids, turns }, pick) => ids.length - turns[0].start - pick([1, 2, 30]),
})

plant('prompt-truncated', 'llmStudio keeps the end of a long row', async ({ seed, random, pick, expect }) => {
  const model = await modelFor(seed)
  const { file, at } = hide(
    random,
    sample(random, SINGLE),
    withContent(pick(SINGLE), 0, (text) => LONG_TEXT + text),
  )
  return { at, check: () => expect(examplesOf(file, model, llmStudio({ maxLength: 700 }))).toSurviveTruncation() }
})

plant(
  'row-skipped',
  'llmStudio leaves out a row whose turns do not alternate',
  async ({ seed, random, pick, expect }) => {
    const model = await modelFor(seed)
    const { file, at } = hide(random, sample(random, SINGLE), { messages: pick(MULTI).messages.toSpliced(1, 1) })
    return { at, check: () => expect(examplesOf(file, model, llmStudio({ maxLength: 2048 }))).toSurviveTruncation() }
  },
)

plant('row-skipped', 'markerChat leaves out a pair with no prompt', async ({ seed, random, pick, expect }) => {
  const { tokenizer } = await modelFor(seed)
  const { file, at } = hide(random, sample(random, PAIRS, 20), { ...pick(PAIRS), prompt: '' })
  const examples = tokenize(preferencePairs(file), { tokenizer, format: markerChat() })
  return { at, check: () => expect(examples).toBeValidPreferencePairs() }
})

quiet('the longest row fits exactly', async ({ seed, random, pick, expect }) => {
  const model = await modelFor(seed)
  const rows = sample(random, CHATS)
  const maxLength = Math.max(...(await Promise.all(rows.map((row) => lengthOf(model, row)))))
  const format = chatTemplate({ maxLength, truncate: pick(['left', 'right']) })
  await expect(examplesOf(write(rows), model, format)).toSurviveTruncation()
})

const asCompletion = ({ messages: [question, answer] }) => ({
  prompt: `${question.content}\nAnswer:`,
  completion: ` ${answer.content.trim()}`,
})
const COMPLETIONS = SINGLE.map(asCompletion)

plant('boundary-token-merge', 'a prompt ends inside a word', async ({ seed, random, pick, expect }) => {
  const { tokenizer } = await modelFor(seed, ({ base }) => base !== 'polyglot-ko')
  const { prompt, completion } = pick(COMPLETIONS)
  const [start, rest] = pick([
    [' ', 'The'],
    [' Th', 'e'],
    [' Ye', 's'],
  ])
  const { file, at } = hide(random, sample(random, COMPLETIONS), {
    prompt: prompt + start,
    completion: rest + completion,
  })
  return {
    at,
    check: () => expect(tokenize(dataset(file), { tokenizer, format: promptCompletion() })).toHaveSoundLossMask(),
  }
})

quiet('the examples of promptCompletion and llmStudio', async ({ seed, random, expect }) => {
  const model = await modelFor(seed)
  const rows = dataset(write(sample(random, COMPLETIONS)))
  await expect(tokenize(rows, { tokenizer: model.tokenizer, format: promptCompletion() })).toHaveSoundLossMask()
  await expect(examplesOf(write(sample(random, CHATS)), model, llmStudio({ maxLength: 2048 }))).toHaveSoundLossMask()
})

/** A user's own format, which gets one row wrong. */
function inFormat(code, label, wrong) {
  plant(code, label, async ({ seed, random, pick, expect }) => {
    const { tokenizer, eosId } = await modelFor(seed)
    const format = defineFormat(({ prompt, completion, odd }: Json) =>
      [
        { name: 'prompt', text: prompt, train: false },
        { name: 'answer', text: completion, train: true },
        { name: 'stop', ids: [eosId], train: true },
      ].map((part) => (odd && wrong.includes(part.name) ? { ...part, train: !part.train } : part)),
    )
    const { file, at } = hide(random, sample(random, COMPLETIONS), { ...pick(COMPLETIONS), odd: true })
    return { at, check: () => expect(tokenize(dataset(file), { tokenizer, format })).toHaveSoundLossMask() }
  })
}

inFormat('prompt-in-loss', 'a format trains a prompt', ['prompt'])
inFormat('answer-not-trained', 'a format masks an answer', ['answer'])
inFormat('stop-token-not-trained', 'a format masks EOS', ['stop'])
inFormat('no-trained-tokens', 'a format masks a row', ['answer', 'stop'])

plant('double-bos', 'rendered text is encoded with special tokens', async ({ seed, random, expect }) => {
  const model = await modelFor(seed, named(/Nemo|Bielik/))
  const file = write(sample(random, CHATS, 8))
  const examples = examplesOf(file, model, chatTemplate({ addSpecialTokens: true }))
  return { at: { file, line: 1, position: 1 }, check: () => expect(examples).toHaveSoundLossMask() }
})

/** Stores a snapshot of the rows, and gives what compares other rows with it. */
async function stored(expect, model, rows) {
  const first = write(rows)
  const compare = (file) =>
    expect(examplesOf(file, model, chatTemplate())).toMatchPromptSnapshot(resolve(`${first}.snap`))
  await compare(first)
  return compare
}

plant('snapshot-mismatch', 'one prompt or trained span changed', async ({ seed, random, pick, expect }) => {
  const rows = sample(random, CHATS)
  const compare = await stored(expect, await modelFor(seed), rows)
  const index = below(random, ROWS)
  const { messages } = rows[index]!
  const changed = pick([
    withContent(rows[index], -2, (text) => `${text}?`),
    withContent(rows[index], -1, (text) => `${text}\u200b`),
    { messages: messages.with(-1, { ...messages.at(-1), weight: 0 }) },
  ])
  const file = write(rows.with(index, changed))
  return { at: { file, line: index + 1 }, check: () => compare(file) }
})

quiet('the same prompts from another file', async ({ seed, random, expect }) => {
  const rows = sample(random, CHATS, 20)
  await (
    await stored(expect, await modelFor(seed), rows)
  )(write(rows))
})
