import { describe, expect, test } from 'vitest'
import {
  batches,
  chatTemplate,
  conversations,
  corpus,
  loadTokenizer,
  pack,
  preferencePairs,
  shards,
  tokenize,
} from 'vitest-llm-data'
import { Spool } from '../../dist/src/checks/source/spool.js'
import { codesOf, failure, folderWith, jsonLines, lastReport } from '../support/index.ts'
import {
  chatIds,
  chats,
  documentIds,
  documents,
  groups,
  mixed,
  packed,
  padded,
  saved,
  say,
  tokenizer,
  windows,
} from '../support/pipeline.ts'

const file = saved(chats)
const source = conversations(file)
const options = { tokenizer, strict: true }
const edited = (edit) => chats.map(({ messages }) => ({ messages: edit(messages) }))
const findingOf = (task, code) => lastReport(task).findings.find((each) => each.code === code)
const linesOf = (task, code) => findingOf(task, code).cases.map(({ location }) => location.line)

describe('conversations', () => {
  test.for([
    ['padded on the right', (rows) => padded(rows)],
    ['padded on the left', (rows) => padded(rows, { left: true })],
    ['packed', packed],
    ['as prepared rows', (rows) => rows],
    ['joined without positions', (rows) => packed(rows).map(({ input_ids }) => ({ input_ids }))],
    ['split at 40 tokens', (rows) => mixed(rows.flatMap(({ input_ids }) => windows([input_ids], 40)))],
    [
      'in shuffled windows',
      (rows) =>
        mixed(
          windows(
            rows.map(({ input_ids }) => input_ids),
            96,
          ),
        ),
    ],
  ] as const)('are found whole when %s', async ([, layOut], { task }) => {
    await expect(layOut(mixed(await chatIds(chats)))).toMatchSource(source, options)
    expect(lastReport(task).measured).toBe('42 of 42 rows whole')
  })

  test('are found in our own examples, with their tokenizer', () =>
    expect(tokenize(source, { tokenizer, format: chatTemplate() })).toMatchSource(source, { strict: true }))

  test('that the source repeats must come as often', async ({ task }) => {
    const twice = [...chats, chats[3], chats[3]]
    await expect(await chatIds(twice)).toMatchSource(twice, options)
    await expect(await chatIds(twice.slice(0, -1))).not.toMatchSource(conversations(saved(twice)), options)
    expect([codesOf(task), linesOf(task, 'row-missing')]).toEqual([{ 'row-missing': 1 }, [44]])
  })

  test('that start with one another are told apart', async ({ task }) => {
    const rounds = chats
      .flatMap(({ messages }) => [messages, [...messages, say('user', 'More?'), say('assistant', 'No.')]])
      .map((messages) => ({ messages }))
    await expect(packed(await chatIds(rounds))).toMatchSource(rounds, options)
    await expect(await chatIds(rounds.toSpliced(6, 1))).not.toMatchSource(conversations(saved(rounds)), options)
    expect([codesOf(task), linesOf(task, 'row-missing')]).toEqual([{ 'row-missing': 1 }, [7]])
  })

  test("may be joined from Alpaca's columns in another way, and trimmed", async () => {
    const rows = documents
      .slice(0, 9)
      .map((input, i) => ({ instruction: `Sum up note ${i}.`, input, output: ` Note ${i} is short.\n` }))
    const texts = rows.map(
      ({ instruction, input, output }) =>
        `### Instruction:\n${instruction}\n\n### Input:\n${input}\n\n### Response:\n${output.trim()}`,
    )
    await expect(windows(await documentIds(texts))).toMatchSource(conversations(rows), options)
  })

  test.for([
    ['all rows after the 30th', chats.slice(0, 30)],
    ['the first 10 rows', chats.slice(10)],
    ['all but every 3rd row', chats.filter((_, i) => i % 3 === 0)],
    ['every 4th row', chats.filter((_, i) => i % 4 !== 3)],
  ] as const)('that are lost are summed up as %s', async ([pattern, kept], { task }) => {
    await expect(mixed(await chatIds(kept))).not.toMatchSource(source, options)
    expect(codesOf(task)).toEqual({ 'row-missing': 42 - kept.length })
    expect(findingOf(task, 'row-missing').summary).toContain(`never gets: ${pattern}`)
  })

  test('that are cut name the limit', async ({ task }) => {
    const rows = await chatIds(chats)
    const limit = Math.min(...rows.map(({ input_ids }) => input_ids.length)) + 10
    // The last tokens of a row are the template's.
    const long = rows.filter(({ input_ids }) => input_ids.length > limit + 2)
    await expect(rows.map(({ input_ids }) => ({ input_ids: input_ids.slice(0, limit) }))).not.toMatchSource(
      source,
      options,
    )
    expect(codesOf(task)).toEqual({ 'row-cut': long.length })
    expect(findingOf(task, 'row-cut').summary).toContain(`everything past ${limit} tokens`)
  })

  test('that are changed show the first difference', async ({ task }) => {
    const flat = edited((messages) => messages.map(({ role, content }) => say(role, content.replaceAll('\n', ' '))))
    await expect(packed(await chatIds(flat))).not.toMatchSource(source, options)
    const { summary, cases } = findingOf(task, 'row-changed')
    expect(codesOf(task)).toEqual({ 'row-changed': 42 })
    expect(summary).toContain('every row; each first differs at a line break')
    expect(cases[0]).toMatchObject({ location: { line: 1, character: 'Read note 0:'.length }, turn: 1 })
    expect(cases[0].evidence.trainer).toContain('Read note 0: ')
  })

  test.for([
    ['the system message', 14, (messages) => messages.filter(({ role }) => role !== 'system')],
    ['one of the turns', 11, (messages) => messages.filter(({ content }) => !/^(And part|Part) \d/.test(content))],
  ] as const)('without %s are named', async ([what, count, edit], { task }) => {
    await expect(padded(await chatIds(edited(edit)))).not.toMatchSource(source, options)
    expect(codesOf(task)).toEqual({ 'part-dropped': count })
    expect(findingOf(task, 'part-dropped').summary).toContain(`without ${what}`)
  })

  test('whose roles are swapped are changed', async ({ task }) => {
    const other = { user: 'assistant', assistant: 'user', system: 'system' }
    await expect(
      await chatIds(edited((messages) => messages.map(({ role, content }) => say(other[role], content)))),
    ).not.toMatchSource(source, options)
    expect(codesOf(task)).toEqual({ 'row-changed': 42 })
  })

  test('may lose their earlier reasoning, but not their last', async ({ task }) => {
    const thought = (i) => `Let me think about step ${i} first.`
    const made = (...thinks) =>
      chats.slice(0, 5).map(({ messages }, i) => ({
        messages: thinks.flatMap((does, round) => [
          say('user', `${messages.at(-2).content} Round ${round}.`),
          say('assistant', `${does ? `<think>${thought(10 * i + round)}</think>\n\n` : ''}Answer ${round} to ${i}.`),
        ]),
      }))
    await expect(await chatIds(made(false, true))).toMatchSource(made(true, true), { tokenizer })
    expect(lastReport(task).findings).toMatchObject([{ code: 'part-dropped', severity: 'warning', count: 5 }])
    await expect(await chatIds(made(true, false))).not.toMatchSource(made(true, true), { tokenizer })
    expect(findingOf(task, 'part-dropped').summary).toContain('5 rows without the reasoning of the last answer')
  })

  describe('with tools', () => {
    const tools = [{ name: 'find_note', description: 'Finds a note by its place.' }]
    const rows = documents.slice(0, 6).map((text, i) => ({
      tools,
      messages: [
        say('user', `What is in drawer ${i}?`),
        {
          role: 'assistant',
          content: '',
          tool_calls: [{ function: { name: 'find_note', arguments: { place: `drawer ${i}`, quote: 'say "all"' } } }],
        },
        say('tool', JSON.stringify({ text })),
        say('assistant', `Drawer ${i} has one note.`),
      ],
    }))
    const written = ({
      declared = tools as unknown,
      call = (each): unknown => each,
      result = (text): unknown => JSON.parse(text),
    } = {}) =>
      chatIds(
        rows.map(({ messages: [user, asks, tool, answer] }: never) => ({
          messages: [
            say('system', JSON.stringify(declared)),
            user,
            say('assistant', JSON.stringify(call((asks as never)['tool_calls'][0]['function']))),
            say('tool', JSON.stringify(result(tool['content']), null, 1)),
            answer,
          ],
        })),
      )

    test('may be printed in any form', async () => expect(packed(await written())).toMatchSource(rows, options))

    test.for([
      ['part-dropped', 'without the tools', { declared: [] }],
      ['part-dropped', 'without a tool call', { call: () => ({}) }],
      [
        'part-dropped',
        'without a tool call, or a part',
        { call: (each) => ({ ...each, arguments: { place: each.arguments.place } }) },
      ],
      ['part-dropped', "without a tool's result", { result: () => 'ok' }],
      [
        'tool-arguments-double-encoded',
        'quoted and escaped',
        { call: (each) => ({ ...each, arguments: JSON.stringify(each.arguments) }) },
      ],
      [
        'stray-null',
        'with nulls',
        { call: (each) => ({ ...each, arguments: { ...each.arguments, a: null, b: null } }) },
      ],
    ] as const)('give %s: %s', async ([code, what, change], { task }) => {
      await expect(await written(change as never)).not.toMatchSource(rows, options)
      expect(codesOf(task)).toEqual({ [code]: 6 })
      expect(findingOf(task, code).summary).toContain(what)
    })
  })

  test.for([
    ['in a row of its own', (rows) => rows],
    ['among others', (rows) => packed(rows).map(({ input_ids }) => ({ input_ids }))],
  ] as const)('from elsewhere are foreign %s', async ([, layOut], { task }) => {
    const stranger = {
      messages: [say('user', 'When does the ferry leave?'), say('assistant', 'At nine, from the old harbour.')],
    }
    await expect(layOut(await chatIds(chats.toSpliced(7, 0, stranger)))).not.toMatchSource(source, options)
    expect(codesOf(task)).toEqual({ 'foreign-text': 1 })
    expect(findingOf(task, 'foreign-text').cases[0].evidence.trainer).toContain('ferry')
  })

  test('show no text under redact', async () => {
    const rows = await chatIds([...chats.slice(1), { messages: [say('user', 'When does the ferry leave?')] }])
    const message = await failure(expect(rows).toMatchSource(source, { tokenizer, redact: true }))
    expect(message).toMatch(/row-missing[^]*train\.jsonl:1\b[^]*foreign-text/)
    expect(message).not.toMatch(/ferry|Read note/)
  })
})

describe('how much was read', () => {
  test('a last batch that is dropped is a warning, and a whole one an error', async ({ task }) => {
    const rows = mixed(await chatIds(chats))
    await expect(padded(rows.slice(2))).toMatchSource(source, { tokenizer })
    expect(lastReport(task).findings).toMatchObject([{ code: 'row-missing', severity: 'warning', count: 2 }])
    await expect(padded(rows.slice(6))).not.toMatchSource(source, { tokenizer })
    await expect(padded(rows.slice(1))).not.toMatchSource(source, { tokenizer })
  })

  test('a validation set needs its loader', async ({ task }) => {
    const rows = mixed(await chatIds(chats))
    const [train, validation] = [padded(rows.slice(9)), padded(rows.slice(0, 9))]
    await expect([train, validation]).toMatchSource(source, options)
    await expect(train).not.toMatchSource(source, options)
    expect(findingOf(task, 'row-missing').fix).toContain('[train, validation]')
    await expect([train, padded(rows.slice(0, 10))]).not.toMatchSource(source, options)
    expect(findingOf(task, 'row-repeated').cases[0].note).toBe('again at loader 1, batch 2, row 1')
  })

  test('of a part, all but coverage is judged', async ({ task }) => {
    const rows = await chatIds(chats)
    await expect(batches(padded(rows)).take(3)).toMatchSource(source, options)
    expect(lastReport(task).notes[0]).toContain('coverage was not judged')
    await expect(
      batches(
        mixed(
          windows(
            rows.map(({ input_ids }) => input_ids),
            96,
          ),
        ),
      ).take(9),
    ).toMatchSource(source, options)
    await expect(batches(padded(rows.with(1, rows[0]))).take(3)).not.toMatchSource(source, options)
    expect(codesOf(task)).toEqual({ 'row-repeated': 1 })
    await expect(batches(padded(rows.slice(5))).take(1000)).not.toMatchSource(source, options)
    expect(codesOf(task)).toEqual({ 'row-missing': 5 })
  })

  test('an endless loader is judged by its first epoch, and one that gives all twice is not endless', async ({
    task,
  }) => {
    const rows = await chatIds(chats)
    const epochs = (own, count) =>
      function* () {
        for (let i = 0; i < count; i++) yield* padded(mixed(own))
      }
    await expect(epochs(rows, Infinity)).toMatchSource(source, options)
    await expect(epochs(rows.slice(9), Infinity)).not.toMatchSource(source, options)
    expect(codesOf(task)).toMatchObject({ 'row-missing': 9 })
    await expect(epochs(rows, 2)).not.toMatchSource(source, options)
    expect(findingOf(task, 'row-repeated').summary).toContain('every row; each comes 2 times')
  })

  test('endless windows pass, in order or at random places', async ({ task }) => {
    const ids = (await documentIds(documents)).flat()
    const at = (start) =>
      function* () {
        for (let i = 0; ; i++)
          yield { input_ids: Array.from({ length: 64 }, (_, j) => ids[(start(i) + j) % ids.length]) }
      }
    await expect(at((i) => i * 64)).toMatchSource(documents, options)
    await expect(at((i) => (i * i * 7919 + i * 104_729) % ids.length)).toMatchSource(documents, options)
    expect(lastReport(task).notes.join()).toContain('at random places')
  })

  test('no tokenizer, no source text and no batch are errors, also under .not', async () => {
    const rows = await chatIds(chats.slice(0, 1))
    await expect(expect(rows).not.toMatchSource(source)).rejects.toThrow('give the { tokenizer }')
    await expect(expect(rows).not.toMatchSource([' '], options)).rejects.toThrow('hold no text')
    await expect(expect([]).not.toMatchSource(source, options)).rejects.toThrow('nothing to check')
  })
})

describe('documents', () => {
  const [first, second] = [documents.slice(0, 20), documents.slice(20)]
  const text = corpus(
    folderWith({
      'a.jsonl': jsonLines(first.map((each) => ({ text: each }))),
      'b.jsonl': jsonLines(second.map((each) => ({ text: each }))),
    }),
  )
  const stored = (...files) =>
    shards(
      folderWith(
        Object.fromEntries(files.map((ids, i) => [`${i}.bin`, Buffer.from(Uint16Array.from(ids.flat()).buffer)])),
      ),
      { dtype: 'uint16' },
    )

  test('in shards are read to their last token, and summed up by file', async ({ task }) => {
    const [a, b] = [mixed(await documentIds(first)), await documentIds(second)]
    await expect(stored(b, a)).toMatchSource(text, options)
    await expect(stored(a)).not.toMatchSource(text, options)
    expect(findingOf(task, 'row-missing').summary).toContain('all of b.jsonl')
    expect(lastReport(task).tables[0].rows.map((row) => row.slice(1, 3).map(Number))).toEqual([
      [second.length, second.length],
      [20, 0],
    ])
    await expect(stored(a, b, a)).not.toMatchSource(text, options)
    expect(codesOf(task)).toEqual({ 'row-repeated': 20 })
  })

  test('of another tokenizer are not found', async ({ task }) => {
    await expect(
      stored((await documentIds(documents)).map((ids) => ids.map((id) => (id > 300 ? id - 1 : id)))),
    ).not.toMatchSource(text, options)
    expect(Object.keys(codesOf(task))).toEqual(expect.arrayContaining(['foreign-tokens', 'foreign-text']))
  })

  test('in windows may lose a last part of a row, but no window and no token between two', async ({ task }) => {
    const all = windows(await documentIds(documents), 100)
    await expect(mixed(all)).toMatchSource(text, options)
    await expect(mixed(all.slice(0, -1))).toMatchSource(text, { tokenizer })
    expect(lastReport(task).findings.map(({ severity }) => severity)).toContain('warning')
    await expect(all.toSpliced(9, 1)).not.toMatchSource(text, { tokenizer })
    await expect(all.map(({ input_ids }) => ({ input_ids: input_ids.slice(1) }))).not.toMatchSource(text, { tokenizer })
    expect(Object.keys(codesOf(task))).toContain('row-cut')
    await expect([...all, all[9]]).not.toMatchSource(text, options)
    expect(Object.keys(codesOf(task))).toEqual(['row-repeated'])
  })

  test('may have their last token only in the labels', async () => {
    const rows = groups((await documentIds(documents)).flat(), 65).map((ids) => ({
      x: ids.slice(0, -1),
      y: ids.slice(1),
    }))
    await expect(rows).toMatchSource(text, options)
    await expect(pack(text, { tokenizer, sequenceLength: 64 })).toMatchSource(text)
  })

  test('may be short, joined by line breaks, or spell a special token', async () => {
    const lines = documents
      .flatMap((each) => each.split(/(?<=[,.]) /))
      .concat('Yes', 'Yes', `It ends in ${tokenizer.idToToken(tokenizer.special.eos!)} too.`)
    await expect(mixed(windows(await documentIds(lines), 48))).toMatchSource(lines, options)
    await expect(mixed(windows([await tokenizer.encode(lines.join('\n'))], 48))).toMatchSource(lines, options)
  })

  test('are compared as the normaliser leaves them', async ({ task }) => {
    const uncased = await loadTokenizer('examples/data/uncased')
    const rows = await Promise.all(
      documents.map(async (each) => ({ input_ids: await uncased.encode(each, { addSpecialTokens: true }) })),
    )
    await expect(rows).toMatchSource(text, { tokenizer: uncased })
    await expect(rows.slice(1)).not.toMatchSource(text, { tokenizer: uncased })
    expect(codesOf(task)).toEqual({ 'row-missing': 1 })
  })
})

describe('pairs', () => {
  const pairs = documents
    .slice(0, 9)
    .map((chosen, i) => ({ prompt: `Note ${i}, please: `, chosen, rejected: `There is no note ${i}.` }))
  const prepared = (rows) =>
    Promise.all(
      rows.map(async ({ prompt, chosen, rejected }) => ({
        prompt_ids: await tokenizer.encode(prompt),
        chosen_ids: await tokenizer.encode(chosen),
        rejected_ids: await tokenizer.encode(rejected),
      })),
    )
  const source = preferencePairs(saved(pairs))

  test('are found with their prompt apart or in each side', async () => {
    const rows = await prepared(mixed(pairs))
    await expect(rows).toMatchSource(source, options)
    await expect(
      rows.map(({ prompt_ids, chosen_ids, rejected_ids }) => ({
        chosen_ids: [...prompt_ids, ...chosen_ids],
        rejected_ids: [...prompt_ids, ...rejected_ids],
      })),
    ).toMatchSource(source, options)
  })

  test.for([
    ['chosen and rejected swapped', { chosen: pairs[4]!.rejected, rejected: pairs[4]!.chosen }],
    ['answer runs into its prompt', { prompt: pairs[4]!.prompt.trim() }],
  ] as const)('with %s are changed', async ([what, change], { task }) => {
    await expect(await prepared(pairs.with(4, { ...pairs[4]!, ...change }))).not.toMatchSource(source, options)
    expect([codesOf(task), linesOf(task, 'row-changed')]).toEqual([{ 'row-changed': 1 }, [5]])
    expect(findingOf(task, 'row-changed').summary).toContain(what)
  })

  test('to one prompt keep their own rejected side', async ({ task }) => {
    const alike = pairs.map((pair) => ({ ...pair, prompt: 'A note, please: ' }))
    await expect(
      await prepared(alike.map((pair, i) => ({ ...pair, rejected: alike.at(i - 1)!.rejected }))),
    ).not.toMatchSource(alike, options)
    expect(findingOf(task, 'row-changed').summary).toContain("9 rows whose chosen side is set against another row's")
  })
})

test('leftovers that outgrow memory are read back from a file', () => {
  const spool = new Spool()
  for (const byte of [1, 2, 3]) spool.append(Buffer.alloc(15e6, byte))
  expect([0, 15e6, 45e6 - 2].map((at) => [...spool.read(at, at + 2)])).toEqual([
    [1, 1],
    [2, 2],
    [3, 3],
  ])
  spool.close()
})
