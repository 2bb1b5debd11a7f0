import { describe, expect, test } from 'vitest'
import { batches, chatTemplate, loadTokenizer, preferencePairs, tokenize } from 'vitest-llm-data'
import { codesOf, errorCodesOf, SAMPLE } from '../support/index.ts'

const X = -100
const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, {
  addTokens: ['<u>', '<a>', '<m>', '<end>'],
  eos: '<end>',
})
const end = tokenizer.special.eos!
const templateWith = (text) =>
  `{% set first = messages[0].role %}{% for m in messages %}{{ '<a>' if m.role == 'assistant' else '<u>' }}{{ ${text} }}<end>{% endfor %}{% if add_generation_prompt %}<a>{% endif %}`
const template = templateWith('m.content')
const chat = (question, answer) => [
  { role: 'user', content: question },
  { role: 'assistant', content: answer },
]

/** What stands between stars is trained. */
async function rowOf(text) {
  const runs = await Promise.all(text.split('*').map((run) => tokenizer.encode(run)))
  return { ids: runs.flat(), labels: runs.flatMap((run, i) => run.map((id) => (i % 2 ? id : X))) }
}

async function leftPadded(texts, width) {
  const rows = await Promise.all(texts.map(rowOf))
  const fill = (values, value) => [...Array(width - values.length).fill(value), ...values]
  return {
    input_ids: rows.map(({ ids }) => fill(ids, end)),
    labels: rows.map(({ labels }) => fill(labels, X)),
    attention_mask: rows.map(({ ids }) => fill(Array(ids.length).fill(1), 0)),
  }
}

test.for(['\u200b', '\ufeff\n'])('an answer of invisible characters is empty: %j', async (text, { task }) => {
  await expect([{ messages: chat('the tide', text) }]).not.toBeWellFormedConversations()
  expect(codesOf(task)).toEqual({ 'empty-message': 1 })
  await expect([{ prompt: 'the tide', chosen: 'is in', rejected: text }]).not.toBeValidPreferencePairs()
  expect(codesOf(task)).toEqual({ 'empty-side': 1 })
})

test('a template that loses the start of a text is found', async ({ task }) => {
  const on = [{ messages: chat('the tide '.repeat(20), 'is in') }]
  await expect(tokenizer).toHaveSoundChatTemplate({ on, template })
  await expect(tokenizer).not.toHaveSoundChatTemplate({ on, template: templateWith('m.content[-60:]') })
  expect(codesOf(task)).toEqual({ 'content-dropped': 1 })
})

describe("a trainer's batch", () => {
  test('a row with padding on its left was not cut, so its answer needs a stop token', async ({ task }) => {
    const text = '<u>the tide<end><a>*is in'
    const { length } = (await rowOf(text)).ids
    await expect(await leftPadded([text], length)).not.toHaveSoundLossMask({ tokenizer, template })
    expect(codesOf(task)).toEqual({ 'truncated-ending': 1 })
    await expect(await leftPadded([text], 41)).not.toHaveSoundLossMask({ tokenizer, template })
    expect(codesOf(task)).toEqual({ 'stop-token-not-trained': 1 })
  })

  test('a width of a multiple of 8 suggests a cut only while all widths are such', async ({ task }) => {
    const cut = '<u>the tide<end><a>*is in'
    const width = Math.ceil(((await rowOf(cut)).ids.length + 1) / 16) * 16
    const [rounded, odd] = [await leftPadded([cut], width), await leftPadded([`${cut}<end>*`], 41)]
    await expect([rounded]).not.toHaveSoundLossMask({ tokenizer, template })
    expect(codesOf(task)).toEqual({ 'truncated-ending': 1 })
    await expect([odd, rounded]).not.toHaveSoundLossMask({ tokenizer, template })
    expect(codesOf(task)).toEqual({ 'stop-token-not-trained': 1 })
  })

  test('a late mask is named as such where its packed document ends with the stop token', async ({ task }) => {
    const rows = await Promise.all(['<u>the tide<end><a>is* in<end>*', '<u>the tide<end><a>*is in<end>*'].map(rowOf))
    await expect({
      input_ids: [rows.flatMap(({ ids }) => ids)],
      labels: [rows.flatMap(({ labels }) => labels)],
      position_ids: [rows.flatMap(({ ids }) => ids.map((_, i) => i))],
    }).not.toHaveSoundLossMask({ tokenizer, template })
    expect(codesOf(task)).toEqual({ 'loss-mask-off-by-one': 1 })
  })

  test('where pad is the stop token, the other rows tell an early mask from masking by id', async ({ task }) => {
    const early = '<u>the tide<end>*<a>is in*<end>'
    const options = { tokenizer, template, padId: end }
    await expect(await leftPadded([early, early], 41)).not.toHaveSoundLossMask(options)
    expect(codesOf(task)).toEqual({ 'stop-token-not-trained': 2 })
    await expect(await leftPadded([early, '<u>the tide<end><a>*is in<end>*'], 41)).not.toHaveSoundLossMask(options)
    expect(codesOf(task)).toEqual({ 'loss-mask-off-by-one': 1 })
  })

  test('padding with EOS and no attention mask is no difference, but an EOS that lost its label is', async ({
    task,
  }) => {
    const padded = batches([{ input_ids: [[40, 41, end, end]], labels: [[X, 41, X, X]] }], { padId: end })
    const reference = (ids, labels) => ({ input_ids: [ids], labels: [labels], attention_mask: [ids.map(() => 1)] })
    await expect(padded).toMatchExamples(reference([40, 41], [X, 41]), { tokenizer })
    await expect(padded).not.toMatchExamples(reference([40, 41, end], [X, 41, end]), { tokenizer })
    expect(errorCodesOf(task)).toEqual(['example-mismatch'])
  })
})

describe('pairs', () => {
  const examplesOf = (chosen, rejected, source) =>
    tokenize(preferencePairs([{ chosen, rejected }]), { tokenizer, format: chatTemplate({ template: source }) })

  test.for(['', '<think>\n\n</think>\n\n', '</think>', '<m>final<m>'])(
    'a side is empty after %j',
    async (lead, { task }) => {
      const prompt_ids = await tokenizer.encode('<u>the tide<end><a>')
      const side = (text) => tokenizer.encode(`${lead}${text}<end>`)
      const rowWith = async (text) => [{ prompt_ids, chosen_ids: await side('is in'), rejected_ids: await side(text) }]
      await expect(await rowWith('is')).toBeValidPreferencePairs({ tokenizer })
      await expect(await rowWith(' ')).not.toBeValidPreferencePairs({ tokenizer })
      expect(codesOf(task)).toEqual({ 'empty-side': 1 })
    },
  )

  test.for([' ', '<think>\n\n</think>\n\n'])('an example whose answer is %j is empty', async (text, { task }) => {
    await expect(examplesOf(chat('the tide', 'is in'), chat('the tide', text), template)).not.toBeValidPreferencePairs()
    expect(codesOf(task)).toEqual({ 'empty-side': 1 })
  })

  test('so is one that has only the header of both', async ({ task }) => {
    const source = templateWith("('<m>final<m>' if m.role == 'assistant' else '') + m.content")
    await expect(examplesOf(chat('the tide', 'is in'), chat('the tide', 'is'), source)).toBeValidPreferencePairs()
    await expect(examplesOf(chat('the tide', 'is in'), chat('the tide', ''), source)).not.toBeValidPreferencePairs()
    expect(codesOf(task)).toEqual({ 'empty-side': 1 })
  })

  test('two questions are named as the fault, and not the template', async ({ task }) => {
    await expect(
      examplesOf(chat('the tide', 'is in'), chat('a ferry', 'is out'), template),
    ).not.toBeValidPreferencePairs()
    expect(codesOf(task)).toEqual({ 'prompt-mismatch': 1 })
  })
})
