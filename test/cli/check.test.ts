import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { formatMarkdown } from '../../dist/src/report/markdown.js'
import { folderWith, has, jsonLines, run, SAMPLE, SHARED } from '../support/index.ts'
import { cli, errorCodes, sampleRows, TOKENIZER } from './support.ts'

const chat = (ask, answer, role = 'user') => ({
  messages: [
    { role, content: ask },
    { role: 'assistant', content: answer },
  ],
})
const CHATS = Array.from({ length: 2500 }, (_, i) => chat(`Question ${i}?`, `Answer ${i}.`))
const words = (from, count) => Array.from({ length: count }, (_, i) => `word${from + i}`).join(' ')
const inFile = (rows, ...flags) => cli(folderWith({ 'a.jsonl': jsonLines(rows) }), 'check', 'a.jsonl', ...flags)
const CHAT_TOKENS = ['--add-tokens', '<|turn|>,<|end|>', '--eos', '<|end|>', resolve(SAMPLE, 'chat/template.jinja')]

test('sound data exits 0, says how much was read, and writes nothing', async () => {
  const folder = folderWith({ 'a.jsonl': jsonLines(CHATS) })
  const { status, output } = await cli(folder, 'check', 'a.jsonl')
  expect([status, readdirSync(folder)]).toEqual([0, ['a.jsonl']])
  expect(output).toMatch(/Read 2,500 conversations from a\.jsonl[^]*Passed: 0 errors and 0 warnings\.$/)
})

test('a fault in the last row exits 1, unless it is allowed or not read', async () => {
  const rows = [...CHATS, chat('Who?', 'Me.', 'uesr')]
  const { status, output } = await inFile(rows)
  expect([status, errorCodes(output)]).toEqual([1, ['unknown-role']])
  expect(output).toMatch(/at a\.jsonl:2501: .*\n +role: "uesr"\. Did you mean user\?/)
  expect((await inFile(rows, '--allow', 'unknown-role', '--allow', 'duplicate,mojibake')).status).toBe(0)
  expect((await inFile(rows, '--rows', '100')).output).toMatch(/Passed: .* in the rows that were read\.$/)
})

test.each([
  ['chats', (i) => CHATS[i], [{ error: 'Rate limit' }, { messages: null }, { messages: ['Hi'] }, null]],
  [
    'pairs',
    (i) => ({ prompt: `${i}?`, chosen: 'A.', rejected: 'B.' }),
    [
      { prompt: 'A?', chosen: 'A.' },
      { chosen: 'A.', rejected: 4 },
    ],
  ],
  ['documents', (i) => ({ text: `Text ${i}.` }), [{ text: null }, {}, { text: 7 }]],
  ['questions', (i) => ({ question: `${i}?`, answers: ['A'], context: 'A' }), [{ question: null, answers: ['A'] }]],
  ['a table', (i) => ({ city: `City ${i}` }), [null, 7]],
])('among %s, every row of another shape is named, also the first, and can be dropped', async (_, rowOf, misfits) => {
  const sound = jsonLines(Array.from({ length: 10 }, (_, i) => rowOf(i)))
  const folder = folderWith({ 'a.jsonl': jsonLines(misfits.slice(0, 1)) + sound + jsonLines(misfits) })
  const { status, output } = await cli(folder, 'check', 'a.jsonl', '--keep', 'clean')
  expect([status, errorCodes(output)], output).toEqual([1, ['schema']])
  expect(output).toContain(`${misfits.length + 1} for schema: a.jsonl:1, a.jsonl:12`)
  expect(readFileSync(`${folder}/clean/a.jsonl`, 'utf8')).toBe(sound)
})

test('text that starts only after many rows is checked', async () => {
  const rows = [...Array.from({ length: 9000 }, (_, i) => ({ score: i })), { score: -1, remark: 'A \0' }]
  expect(errorCodes((await inFile(rows)).output)).toEqual(['nul-character'])
  expect((await inFile(rows.slice(0, -1))).status).toBe(0)
})

test('what could not be read exits 2, and the other sets are still checked', async () => {
  const folder = folderWith({
    'a.jsonl': `${jsonLines(CHATS)}{"messages": [\n`,
    'b.txt': 'A \0 in a line.\nAnother line, which is long enough for this to be text.\n',
    'shards/1.jsonl': jsonLines(CHATS),
    'shards/2.jsonl': '',
  })
  const broken = await cli(folder, 'check', 'a.jsonl', 'b.txt')
  expect([broken.status, errorCodes(broken.output)]).toEqual([2, ['nul-character']])
  expect(broken.output).toMatch(/error: a\.jsonl:2501: [^]*Could not check all/)
  const empty = await cli(folder, 'check', 'shards')
  expect([empty.status, errorCodes(empty.output)]).toEqual([2, ['empty-file']])
  expect((await cli(folder, 'check', 'none.jsonl')).status).toBe(2)
})

test('a repeat between two files is found, though their first rows have other columns', async () => {
  const folder = folderWith({
    'a.jsonl': jsonLines(CHATS),
    'b.jsonl': jsonLines([{ ...chat('A', 'B'), tools: [] }, CHATS[7]]),
  })
  expect((await cli(folder, 'check', 'a.jsonl', 'b.jsonl')).output).toContain('at b.jsonl:2: the same as a.jsonl:8')
})

test('near duplicates are a warning, and in over 20% of the rows an error', async () => {
  const distinct = Array.from({ length: 40 }, (_, i) => ({ text: words(100 * i, 60) }))
  const near = (count) => distinct.slice(0, count).map(({ text }) => ({ text: `${text} more` }))
  const few = await inFile([...distinct, ...near(10)])
  expect([few.status, few.output]).toEqual([0, expect.stringContaining('warning near-duplicate: 10 documents')])
  const many = await inFile([...distinct, ...near(11)])
  expect([many.status, errorCodes(many.output)]).toEqual([1, ['near-duplicate']])
})

test('with a tokenizer it checks what the trainer sees', async () => {
  const rows = [...CHATS.slice(0, 20), chat('Long?', words(0, 100))]
  expect((await inFile(rows, TOKENIZER, ...CHAT_TOKENS)).status).toBe(0)
  const cut = await inFile(rows, TOKENIZER, ...CHAT_TOKENS, '--max-length', '64')
  expect([cut.status, cut.output]).toEqual([1, expect.stringMatching(/error truncated-ending: .*\n +at a\.jsonl:21/)])
})

test('a corpus, questions and shards are checked', async () => {
  const ids = (...list) => Buffer.from(Uint16Array.from(list).buffer)
  const asked = (answer) => jsonLines([{ question: 'Who?', answers: [answer], context: 'It was Ada.' }])
  const folder = folderWith({
    'text.jsonl': jsonLines(sampleRows('en.jsonl')),
    'qa.jsonl': asked('Ada'),
    'missed.jsonl': asked('Grace'),
    'sound.bin': ids(5, 6, 7, 9, 4, 3, 9),
    'beyond.bin': ids(5, 6, 700, 9, 4, 3, 9),
  })
  const shard = ['--dtype', 'uint16', '--vocabulary-size', '10', '--eos', '9']
  const codesOf = async (...args) => {
    const { status, output } = await cli(folder, 'check', ...args)
    return [status, ...errorCodes(output)]
  }
  expect((await cli(folder, 'check', TOKENIZER, 'text.jsonl')).output).toMatch(
    /Passed: roundTrip, unknownTokens, determinism, text, content, duplicates\./,
  )
  expect(await codesOf('qa.jsonl')).toEqual([0])
  expect(await codesOf('qa.jsonl', TOKENIZER)).toEqual([0])
  expect(await codesOf('missed.jsonl')).toEqual([1, 'answer-recall'])
  expect(await codesOf('sound.bin', ...shard)).toEqual([0])
  expect(await codesOf('beyond.bin', ...shard)).toEqual([1, 'id-out-of-range'])
})

test('--held-out finds leaks from each set, and refuses a file on both sides', async () => {
  const folder = folderWith({
    'train.jsonl': jsonLines([chat(words(0, 20), 'A.'), chat(words(100, 20), 'B.'), chat(words(200, 20), 'C.')]),
    'one.csv': `question,answer\n${words(100, 20)},4\n`,
    'two.txt': `${words(200, 20)}\n`,
    'other.txt': `${words(900, 20)}\n`,
  })
  const { status, output } = await cli(folder, 'check', 'train.jsonl', '--held-out', 'one.csv', '--held-out', 'two.txt')
  expect([status, output.match(/at train\.jsonl:\d/g)]).toEqual([1, ['at train.jsonl:2', 'at train.jsonl:3']])
  expect((await cli(folder, 'check', 'train.jsonl', '--held-out', 'other.txt')).status).toBe(0)
  expect((await cli(folder, 'check', '*.txt', '--held-out', 'two.txt')).output).toContain(
    'two.txt: This file is held out',
  )
})

test('every split of a folder is checked, and the test set is held out of what is trained on', async () => {
  const [leak, other] = [chat(words(0, 20), 'A.'), chat(words(100, 20), 'B.')]
  const folder = folderWith({
    'sound/train.jsonl': jsonLines([chat(words(0, 20), 'Another answer.'), ...CHATS]),
    'sound/test.jsonl': jsonLines([leak]),
    'leaky/train.jsonl': jsonLines([other, leak]),
    'leaky/test.jsonl': jsonLines([leak, chat('A?', '\0.')]),
  })
  expect((await cli(folder, 'check', 'sound')).output).toMatch(/sound \(test\)[^]*sound \(train\)[^]*Passed: 0 errors/)
  for (const paths of [['leaky'], ['leaky/train.jsonl', 'leaky/test.jsonl']])
    expect((await cli(folder, 'check', ...paths)).output.match(/at leaky\S+:\d/g)).toEqual([
      'at leaky/test.jsonl:2',
      'at leaky/train.jsonl:2',
    ])
  await cli(folder, 'check', 'leaky', '--keep', 'clean')
  const kept = ['train', 'test'].map((split) => readFileSync(`${folder}/clean/${split}.jsonl`, 'utf8'))
  expect([...kept, (await cli(folder, 'check', 'clean')).status]).toEqual([jsonLines([other]), jsonLines([leak]), 0])
})

test('splits of a table of figures may share their labels', async () => {
  const table = (from) =>
    jsonLines(Array.from({ length: 20 }, (_, i) => ({ length: from + i, kind: i % 2 ? 'rose' : 'iris' })))
  const statusOf = async (from) =>
    (await cli(folderWith({ 'd/train.jsonl': table(1), 'd/test.jsonl': table(from) }), 'check', 'd')).status
  expect([await statusOf(21), await statusOf(11)]).toEqual([0, 1])
})

test('a null answer to a question is an error', async () => {
  const asked = (answer, i) => ({ question: `Who is ${i}?`, answer, context: 'It was Ada.' })
  const { status, output } = await inFile(['Ada', null, 'Ada', [null]].map(asked))
  expect([status, output.match(/at a\.jsonl:\d$/gm)]).toEqual([1, ['at a.jsonl:2', 'at a.jsonl:4']])
})

test('a blank message among linked rows is reported at its own row, once', async () => {
  const row = (id, parent_id, role, text) => ({ message_id: id, parent_id, role, text })
  const replies = [3, 4].map((id) => row(id, 2, 'prompter', `And ${id}?`))
  const ends = [3, 4].map((id) => row(id + 2, id, 'assistant', `So ${id}.`))
  const { output } = await inFile([row(1, null, 'prompter', 'Why?'), row(2, 1, 'assistant', ' '), ...replies, ...ends])
  expect(output).toMatch(/error empty-text: 1 row .*\n +at a\.jsonl:2:/)
})

test('--quotes false reads a table whose quotes are text', async () => {
  const folder = folderWith({ 'a.tsv': 'title\tyear\n"Heroes\t1977\nLow\t1977\n' })
  expect(await cli(folder, 'check', 'a.tsv')).toEqual({ status: 2, output: expect.stringContaining('use --quotes') })
  expect((await cli(folder, 'check', 'a.tsv', '--quotes', 'false')).output).toContain('Read 2 rows')
})

describe('what it writes', () => {
  const ROWS = [...CHATS.slice(0, 50), ...CHATS.slice(0, 5), chat('Secret words?', 'Secret \0')]

  test('--faults lists every row, and overwrites only such a list', async () => {
    const folder = folderWith({ 'a.jsonl': jsonLines(ROWS), 'b.jsonl': jsonLines(ROWS) })
    for (const paths of [['a.jsonl'], ['a.jsonl', 'faults.jsonl']])
      expect((await cli(folder, 'check', ...paths, '--faults', 'faults.jsonl')).status).toBe(1)
    const faults = readFileSync(`${folder}/faults.jsonl`, 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
    expect(faults.map(({ code, line }) => `${code} ${line}`)).toEqual([
      'nul-character 56',
      ...[51, 52, 53, 54, 55].map((line) => `duplicate ${line}`),
    ])
    expect((await cli(folder, 'check', '--faults', 'a.jsonl', 'b.jsonl')).status).toBe(2)
    expect(readFileSync(`${folder}/a.jsonl`, 'utf8')).toBe(jsonLines(ROWS))
  })

  test("--json prints report.json's form alone on stdout, also when it cannot start", async () => {
    const cwd = folderWith({ 'a.jsonl': jsonLines(ROWS) })
    const check = (...args) =>
      run(process.execPath, [resolve('dist/src/cli/bin.js'), 'check', '--json', ...args], { cwd })
    const failed = await check('a.jsonl', '--redact')
    const report = JSON.parse(failed.stdout)
    expect([failed.status, report.schemaVersion, report.outcome]).toEqual([1, 1, 'failed'])
    expect(formatMarkdown(report)).toMatch(/3 failed, 2 passed[^]*a\.jsonl:51: the same as a\.jsonl:1/)
    expect(failed.stdout + failed.stderr).not.toMatch(/Secret|Question/)
    const missing = await check('b.jsonl')
    expect([missing.status, JSON.parse(missing.stdout).unreadable]).toMatchObject([2, [{ file: 'b.jsonl' }]])
  })

  test('--redact shows no text', async () => {
    expect((await inFile(ROWS)).output).toContain('Secret')
    expect((await inFile(ROWS, '--redact')).output).not.toMatch(/Secret|Question/)
  })

  test('--baseline is written only with -u and a whole reading, and survives other files', async () => {
    const folder = folderWith({ 'train.jsonl': jsonLines(ROWS) })
    const check = (...args) => cli(folder, 'check', ...args, '--baseline', 'known.jsonl')
    expect([(await check('train.jsonl')).status, readdirSync(folder)]).toEqual([1, ['train.jsonl']])
    expect((await check('train.jsonl', '-u')).status).toBe(0)
    const stored = readFileSync(`${folder}/known.jsonl`, 'utf8')

    const turned = ROWS.toReversed()
    writeFileSync(`${folder}/x.jsonl`, jsonLines(turned.slice(0, 3)))
    writeFileSync(`${folder}/y.jsonl`, jsonLines(turned.slice(3)))
    expect((await check('x.jsonl', 'y.jsonl', 'known.jsonl')).output).toMatch(/lets 11 known faults pass\.\nPassed/)
    writeFileSync(`${folder}/x.jsonl`, jsonLines([chat('New?', 'New \0'), ...turned.slice(1, 3)]))
    const { status, output } = await check('x.jsonl', 'y.jsonl')
    expect([status, output.match(/at \S+:\d+/g)]).toEqual([1, ['at x.jsonl:1']])
    expect(output).toContain('Mended or gone: 1')

    writeFileSync(`${folder}/y.jsonl`, `${jsonLines(CHATS)}{`)
    expect((await check('x.jsonl', 'y.jsonl', '-u')).status).toBe(2)
    expect(readFileSync(`${folder}/known.jsonl`, 'utf8')).toBe(stored)
  })
})

test('a long check shows its progress', async () => {
  const written = vi.spyOn(process.stderr, 'write').mockImplementation(() => true)
  const now = performance.now.bind(performance)
  vi.spyOn(performance, 'now').mockImplementation(() => now() * 1000)
  vi.stubEnv('CI', 'true')
  await inFile(Array.from({ length: 60_000 }, (_, i) => chat(`Question ${i}?`, `Answer ${i}.`)))
  expect(written.mock.calls.join('')).toMatch(/\[vitest-llm-data\] \d+%, [\d,]+ rows, [\d]+ s: "\w+: /)
})

test.each(['check', 'init'])("%s refuses a trainer's YAML by name", async (command) => {
  const folder = folderWith({
    'sft.yaml': 'base_model: a/b\ndatasets:\n  - path: data.jsonl\n',
    'configs/dpo.YML': 'stage: dpo\n',
  })
  for (const [path, file] of [
    ['sft.yaml', 'sft.yaml'],
    ['configs', 'configs/dpo.YML'],
    ['configs/*', 'configs/dpo.YML'],
  ]) {
    const { status, output } = await cli(folder, command, path)
    expect([status, output]).toEqual([
      2,
      expect.stringContaining(`${file}: This is YAML, such as a trainer's settings`),
    ])
  }
  expect((await cli(folder, command, 'sft.yaml', '--format', 'text')).status).toBe(0)
})

test.each([
  [['--keeep', 'out'], 'Did you mean --keep?'],
  [['--max_length', '9'], 'Did you mean --max-length?'],
  [['--as', 'chats'], 'Did you mean chat?'],
  [['--allow', 'duplicates'], 'Did you mean duplicate?'],
  [['--messages', 'mesages'], 'Did you mean "messages"?'],
  [['--name', 'a'], '--name is a flag of init'],
  [['--dtype', 'uint16'], 'Nothing that was found takes --dtype'],
  [['--keep', ''], '--keep is empty'],
  [['--max-length', '9'], 'It needs a tokenizer'],
  [['--baseline', 'known.jsonl', '-u', '--rows', '1'], 'Leave --rows out'],
  [['*.jsonl', '--baseline', 'known.jsonl', '-u'], 'known.jsonl: The file of --baseline would be read as data'],
  [['.', '--faults', 'out/faults.jsonl'], 'The file of --faults would be read as data'],
  [['-u'], '-u writes a baseline'],
])('%j exits 2: %s', async (flags, message) => {
  expect(await inFile(CHATS.slice(0, 3), ...flags)).toEqual({ status: 2, output: expect.stringContaining(message) })
})

test('a mistyped column of the data is named', async () => {
  const { output } = await inFile(CHATS.slice(0, 3).map(({ messages }) => ({ mesages: messages })))
  expect(output).toContain('"mesages". Did you mean messages?')
})

test
  .runIf(has.shared)
  .each([
    'chat/tulu3-sft-sample.jsonl',
    'chat/oasst-derived.csv',
    'chat/drone_training.jsonl',
    'preference/oasst-pairs-messages.jsonl',
    'mcq/kmmlu/Criminal-Law-test.csv',
    'text/en/c4-sample.jsonl.gz',
    'text/en/tiny-shakespeare.txt',
    'formats/hf-datasets/gsm8k-test.parquet',
  ])('%s passes', async (name) => {
  const { status, output } = await cli('.', 'check', `${SHARED}/data/${name}`)
  expect(status, output).toBe(0)
})
