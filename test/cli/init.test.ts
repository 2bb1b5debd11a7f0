import { readdirSync, readFileSync, statSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { startHub } from '../support/hub-server.ts'
import { folderWith, jsonLines, readJson, run } from '../support/index.ts'
import { bytesOf } from '../support/shards.ts'
import { cli, installedIn, sampleRows, TOKENIZER } from './support.ts'

const TEXT = jsonLines(sampleRows('en.jsonl'))
const read = (folder, name = 'data.test.ts') => readFileSync(`${folder}/${name}`, 'utf8')
const tokenizerFiles = (prefix) =>
  Object.fromEntries(readdirSync(TOKENIZER).map((name) => [prefix + name, read(TOKENIZER, name)]))

test('in an empty folder it writes the test, the config, and a package.json that names no registry copy', async () => {
  const folder = folderWith({ 'text.jsonl': TEXT, ...tokenizerFiles('tokenizer/') })
  const { output } = await cli(folder, 'init', 'tokenizer', 'text.jsonl')
  expect(output.replaceAll(/-[\d.]+-\w{8}\.tgz/g, '.tgz')).toMatchSnapshot('output')
  expect(read(folder)).toMatchSnapshot('test')
  expect(read(folder, 'vitest.config.mts')).toMatchSnapshot('config')

  const [, tarball] = /^file:(.+)$/.exec(readJson(`${folder}/package.json`).devDependencies['vitest-llm-data'])!
  const { stdout } = await run('npm', ['pack', `./${tarball}`, '--dry-run', '--json', '--offline'], { cwd: folder })
  const path = 'dist/src/cli/bin.js'
  expect(JSON.parse(stdout)[0].files).toContainEqual(expect.objectContaining({ path, size: statSync(path).size }))
  // npm gives no content. In a tar file it follows a header of 512 bytes, which has the path, and at 124 the size.
  const archive = gunzipSync(readFileSync(`${folder}/${tarball}`))
  const header = archive.indexOf(`${path}\0`)
  const [start, size] = [header + 512, Number.parseInt(archive.toString('latin1', header + 124, header + 135), 8)]
  expect(archive.toString('utf8', start, start + size)).toBe(readFileSync(path, 'utf8'))
})

test('it overwrites nothing, and advises on a config that exists', async () => {
  const own = { 'vite.config.js': 'export default {}', 'other.test.ts': '// mine', 'text.jsonl': TEXT }
  const folder = installedIn(own)
  expect(await cli(folder, 'init', 'text.jsonl', '--name', 'other')).toEqual({
    status: 2,
    output: expect.stringContaining('other.test.ts: It exists, and init overwrites nothing.'),
  })
  const { output } = await cli(folder, 'init', 'text.jsonl')
  expect(output).toContain("plugins: [llmData({ report: 'llm-data-report' })]")
  expect(output).toMatch(/Wrote data\.test\.ts\.[^]*\n {2}npx vitest run data\.test\.ts\n$/)
  for (const [name, content] of Object.entries({ ...own, 'package.json': '{}' }))
    expect(read(folder, name)).toBe(content)
})

test('a project that lacks the package is told to install this copy', async () => {
  const folder = folderWith({ 'package.json': '{}', 'text.jsonl': TEXT })
  const { output } = await cli(folder, 'init', 'text.jsonl')
  const [, tarball] = /npm install --save-dev \.\/(\S+) && npx vitest run data\.test\.ts/.exec(output)!
  expect(readdirSync(folder)).toContain(tarball)
  expect(output).not.toContain('too old')
})

test('a Vitest that is too old is named', async () => {
  const folder = folderWith({
    'package.json': {},
    'node_modules/vitest/package.json': { version: '3.2.4' },
    'a.txt': 'Hi.',
  })
  expect((await cli(folder, 'init', 'a.txt')).output).toContain('The Vitest that is installed here is too old')
})

test("users' text stays text, and with --redact is in no output", async () => {
  const row = {
    'secret\u001b[2J\n::error::x': 'a secret \u001b[31m that is long enough to count as a repeat, twice over',
  }
  const name = 'a\u001b[2J\n::error::b.jsonl'
  const files = { [name]: jsonLines([row, row]) }
  for (const flags of [[], ['--redact']]) {
    const folder = installedIn(files)
    const { output } = await cli(folder, 'init', name, ...flags)
    const all = output + read(folder)
    expect(output).toContain('error duplicate')
    expect(all).not.toContain('\u001b')
    expect(all).not.toMatch(/^\s*::error/m)
    expect(all.includes('secret')).toBe(flags.length === 0)
    expect(read(folder, 'vitest.config.mts').includes('redact: true')).toBe(flags.length > 0)
  }
  const refused = await cli(installedIn(files), 'init', name, '--redact', '--text', 'body')
  expect(refused).toEqual({ status: 2, output: expect.not.stringContaining('secret') })
})

test('no line starts as a command to a CI runner does', async () => {
  const folder = installedIn({ '::error::a/ids.bin': bytesOf([1, 2]), '::error::a/notes.md': '' })
  const flags = ['--dtype', 'uint16', '--vocabulary-size', '9', '--eos', '2']
  const { output } = await cli(folder, 'init', '::error::a', ...flags)
  expect(output).toContain('not taken for shards')
  expect(output).not.toMatch(/^\s*::/m)
})

test('files of one kind and one split are read together, and a mixed folder is taken apart', async () => {
  const chat = jsonLines(sampleRows('chat/conversations.jsonl'))
  const folder = installedIn({
    'a.jsonl': TEXT,
    'b.txt': 'Hi.',
    'test.jsonl': TEXT,
    'm/c.jsonl': chat,
    'm/d.txt': 'Ho.',
  })
  await cli(folder, 'init', 'a.jsonl', 'b.txt', 'test.jsonl', 'm')
  expect(read(folder).match(/^const .*/gm)).toEqual([
    "const text = corpus(['a.jsonl', 'b.txt', 'm/d.txt'])",
    "const text2 = corpus('test.jsonl')",
    "const chats = conversations('m/c.jsonl')",
  ])
})

test('a tokenizer and data may be on the Hub', async () => {
  await startHub({ ...tokenizerFiles(''), 'data/train.jsonl': TEXT, 'data/test.jsonl': TEXT })
  const folder = installedIn({})
  const paths = ['hf://org/name', 'hf://datasets/org/name/data']
  expect((await cli(folder, 'init', ...paths)).output).toContain('On the command line, use --split.')
  expect((await cli(folder, 'init', ...paths, '--split', 'train')).status).toBe(0)
  expect(read(folder).match(/^const .*/gm)).toEqual([
    "const tokenizer = await loadTokenizer('hf://org/name')",
    "const text = corpus('hf://datasets/org/name/data', { split: 'train' })",
  ])
})

test.each([
  ['init', 'Name the files to test'],
  ['text.jsonl', 'The commands are check and init'],
  ['init text.jsonl --fast', "Unknown option '--fast'. See --help."],
  ['init none.jsonl', 'none.jsonl: There is no such file'],
  ['init owner/model', 'hf://owner/model'],
  ['init .', 'would take in the files that init and npm write'],
  ['init **/*.txt', 'would take in the files that init and npm write'],
  ['init empty.jsonl', 'empty.jsonl: It holds no rows.'],
  ['init text.jsonl --rows some', '--rows must be a whole number above 0'],
  ['init text.jsonl --dtype uint16', 'Nothing that was found takes --dtype.'],
  ['init text.jsonl --text body', 'This row has no column "body"'],
  ['init text.jsonl --name ../up', '--name takes letters'],
  ['init ids.bin', 'give --vocabulary-size and --eos'],
  ['init ids.bin --vocabulary-size 9', 'Give it with --eos'],
  ['init ids.bin tokenizer', 'On the command line, use --dtype.'],
  ['init tokenizer tokenizer/tokenizer.json', 'A test takes one tokenizer'],
  ['init chat.jinja', 'A chat template is tested with its tokenizer.'],
])('`%s` is refused, and writes nothing', async (line, message) => {
  const files = { 'text.jsonl': TEXT, 'empty.jsonl': '', 'ids.bin': bytesOf([1, 2]), ...tokenizerFiles('tokenizer/') }
  const folder = folderWith(files)
  const before = readdirSync(folder)
  expect(await cli(folder, ...line.split(' '))).toEqual({ status: 2, output: expect.stringContaining(message) })
  expect(readdirSync(folder)).toEqual(before)
})

test('the program that package.json names prints its help', async () => {
  const { status, stdout } = await run(process.execPath, [readJson('package.json').bin['vitest-llm-data'], '--help'])
  expect([status, stdout]).toEqual([0, expect.stringMatching(/^Usage: [^]*--max-length N/)])
})
