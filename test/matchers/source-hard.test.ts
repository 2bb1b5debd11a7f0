// Faults in which every text still reaches the trainer, and sound data whose texts are hard to tell apart.
import { describe, expect, test } from 'vitest'
import { shards } from 'vitest-llm-data'
import { errorCodesOf, folderWith, lastReport } from '../support/index.ts'
import * as trainer from '../support/pipeline.ts'

const { chatIds, chats, documentIds, documents, groups, mixed, padded, say, tokenizer, windows } = trainer
const options = { tokenizer, strict: true }
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i))
const round = (question, answer, ...before) => ({
  messages: [...before, say('user', question), say('assistant', answer)],
})
const idsOf = async (rows) => (await chatIds(rows)).map(({ input_ids }) => input_ids)
const inRows = async (rows) => padded(await chatIds(rows))
const joined = async (rows) => windows(groups(await idsOf(rows), 5).map((some) => some.flat()))
const inWindows = (length) => async (rows) => windows(await idsOf(rows), length)
const stored = (...files) =>
  shards(
    folderWith(Object.fromEntries(files.map((ids, i) => [`${i}.bin`, Buffer.from(Uint16Array.from(ids).buffer)]))),
    { dtype: 'uint16' },
  )

const notes = times(18, (i) => round(`Please read me note ${i}.`, documents[i]))
const numbered = times(18, (i) => round(`Question ${i}`, `Answer ${i}`))
const labelled = times(18, (i) => round(documents[i], i % 2 ? 'Yes' : 'No'))
const sums = times(18, (i) => round(`What is ${i + 20} minus 3?`, `${i + 17}`))
const asRole = (from, to) => (messages) => messages.map((each) => (each.role === from ? { ...each, role: to } : each))
const inOne = (edit) => (messages, i) => (i === 4 ? edit(messages) : messages)
const answering =
  (change) =>
  ([question, { content }]) => [question, say('assistant', change(content))]

describe('a conversation is not whole', () => {
  test.for([
    [
      'with question and answer exchanged',
      notes,
      inOne(([a, b]) => round(b.content, a.content).messages),
      inRows,
      ['row-changed'],
    ],
    [
      'with the answer of the row before',
      numbered,
      ([question], i) => [question, numbered.at(i - 1)!.messages[1]],
      joined,
      ['part-dropped'],
    ],
    ['with a label that its neighbour has', labelled, inOne(answering(() => 'Yes')), joined, ['row-changed']],
    ['with a short answer in lower case', numbered, answering((text) => text.toLowerCase()), inRows, ['row-changed']],
    ['with a sign before its answer', sums, inOne(answering((text) => `-${text}`)), inRows, ['foreign-text']],
    ['with "nan" after its answer', notes, inOne(answering((text) => `${text}\nnan`)), inRows, ['foreign-text']],
    [
      'with one more round',
      notes,
      inOne((messages) => round('Thanks', 'Bye', ...messages).messages),
      inRows,
      ['foreign-text'],
    ],
    [
      'with its answer twice, in windows',
      notes,
      inOne(answering((text) => text + text)),
      inWindows(256),
      ['foreign-text'],
    ],
    ['with its question as a system message', notes, asRole('user', 'system'), inRows, ['row-changed']],
    ["with ShareGPT's name for the assistant", notes, asRole('assistant', 'gpt'), inRows, ['row-changed']],
  ] as const)('%s', async ([, source, edit, layOut, codes], { task }) => {
    const given = source.map(({ messages }, i) => ({ messages: edit(messages, i) }))
    await expect(await layOut(source)).toMatchSource(source, options)
    await expect(await layOut(given)).not.toMatchSource(source, { tokenizer })
    expect(errorCodesOf(task)).toEqual(expect.arrayContaining([...codes]))
  })

  test('with each message in a row of its own', async ({ task }) => {
    await expect(
      await inRows(notes.flatMap(({ messages }) => messages.map((each) => ({ messages: [each] })))),
    ).not.toMatchSource(notes, { tokenizer })
    expect(lastReport(task).findings[0].summary).toContain('18 rows whose messages reach the trainer apart')
  })
})

describe('a loss is no dropped last row', () => {
  test('in shards, which have no rows', async ({ task }) => {
    const ids = (await documentIds(documents)).flat()
    await expect(stored(...groups(ids, 500))).toMatchSource(documents, options)
    await expect(stored(...groups(ids, 500).slice(0, -1))).not.toMatchSource(documents, { tokenizer })
    expect(errorCodesOf(task)).toContain('row-missing')
  })

  test('where the last row is there, and not full', async ({ task }) => {
    await expect(await inWindows(1000)(mixed(chats.toSpliced(9, 1)))).not.toMatchSource(chats, { tokenizer })
    expect(errorCodesOf(task)).toEqual(['row-missing'])
  })
})

describe('windows are quiet on', () => {
  test.for([
    [
      'a shared system prompt',
      times(30, (i) => round(`Question ${i}`, `Answer ${i}`, say('system', 'You are a helpful assistant.'))),
      32,
    ],
    ['identical rows', times(8, () => round('Hello', 'Hi there!')), 16],
    [
      'answers that are quoted from a shared passage',
      times(24, (i) =>
        round(
          `${documents[i >> 2]}\n\nWhat is at ${i}?`,
          documents[i >> 2]!.slice(10 * (i % 4), 10 * (i % 4) + 55).trim(),
        ),
      ),
      64,
    ],
  ] as const)('%s', async ([, rows, length]) => expect(await inWindows(length)(rows)).toMatchSource(rows, options))

  test('documents of one repeated word, unless a window is lost', async () => {
    const texts = times(20, (i) => `word${i} `.repeat(40))
    const all = windows(await documentIds(texts), 32)
    await expect(all).toMatchSource(texts, options)
    await expect(all.toSpliced(9, 1)).not.toMatchSource(texts, { tokenizer })
  })
})

test('a document whose lines are made documents has lost its line breaks', async ({ task }) => {
  const texts = groups(documents, 3).map((three) => three.join('\n'))
  await expect(windows(await documentIds(mixed(documents)), 64)).not.toMatchSource(texts, { tokenizer })
  expect(errorCodesOf(task)).toEqual(['row-cut'])
})

test('workers that each give all are read to their end', async ({ task }) => {
  const all = await inRows(notes)
  await expect(function* () {
    for (const batch of all) yield* [batch, batch, batch, batch]
  }).not.toMatchSource(notes, { tokenizer })
  expect(lastReport(task).findings).toMatchObject([{ code: 'row-repeated', count: 18 }])
})

test('rows that differ only in their system message are told apart', async ({ task }) => {
  const rows = times(50, (i) => round('Who are you?', 'I am glad to meet you.', say('system', `You are guide ${i}.`)))
  await expect(await joined(rows)).toMatchSource(rows, options)
  await expect(await joined(rows.with(7, rows[8]!))).not.toMatchSource(rows, options)
  expect(errorCodesOf(task)).toEqual(['row-missing', 'row-repeated'])
})

test('a tokenizer object is judged on characters that it splits into bytes', async ({ task }) => {
  const bytes = { encode: (text) => [...Buffer.from(text)], decode: (ids) => String(Buffer.from([...ids])) }
  const texts = [
    '이 영화는 정말 최고입니다. 처음부터 끝까지 눈을 뗄 수 없었습니다.',
    '배송이 빠르고 품질도 좋아서 다음에도 여기에서 주문하려고 합니다.',
  ]
  const rows = (given, length?) =>
    windows(
      given.map((text) => bytes.encode(`${text}\n`)),
      length,
    )
  await expect(rows(texts)).toMatchSource(texts, { tokenizer: bytes })
  await expect(rows(texts, 64)).toMatchSource(texts, { tokenizer: bytes })
  await expect(rows(texts.with(0, texts[0]!.replace('최고', '최저')))).not.toMatchSource(texts, { tokenizer: bytes })
  expect(errorCodesOf(task)).toEqual(['row-changed'])
})
