import { loadAwake } from './models.ts'
import { DATA, read } from './rows.ts'

const isWord = (character = ' ') => /[\p{L}\p{N}]/u.test(character)

/** The rule for a sound question: the answer is a span of whole words, in a passage of up to 1,000 characters. */
export const QUESTIONS = read('qa/xquad-en-rows.jsonl.gz').filter(({ context, answers }) => {
  const [[text], [start]] = [answers.text, answers.answer_start]
  return context.length <= 1000 && !isWord(context[start - 1]) && !isWord(context[start + text.length])
})

const PASSAGES = [...new Map(QUESTIONS.map(({ context, title }) => [context, title]))].map(([context, title]) => ({
  context,
  title,
  lower: context.toLowerCase(),
}))

/** Passages of other articles, which share no word of the answer. */
export function strangers({ title, answers }) {
  const words = answers.text[0]
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    .filter((word) => !/^(the|an?)$/.test(word))
  const rare = words.toSorted((a, b) => b.length - a.length)[0]
  return PASSAGES.filter((each) => each.title !== title && !each.lower.includes(rare)).map(({ context }) => context)
}

const BASES = [
  ['gpt2', '<|endoftext|>'],
  ['mistral-v0.1', '</s>'],
  ['smollm2', '<|endoftext|>'],
  ['gpt-neox', '<|endoftext|>'],
]
const loaded = new Map()

export function tokenizerFor(seed) {
  const [base, eos] = BASES[seed % BASES.length]!
  if (!loaded.has(base)) loaded.set(base, loadAwake(`${DATA}/tokenizers/${base}/tokenizer.json`, { eos }))
  return loaded.get(base)
}
