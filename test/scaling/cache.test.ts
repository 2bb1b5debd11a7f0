import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { Worker } from 'node:worker_threads'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import {
  chatTemplate,
  conversations,
  corpus,
  dataset,
  loadTokenizer,
  measureTokenizer,
  tokenize,
} from 'vitest-llm-data'
import { Store } from '../../src/run/cache/store.ts'
import { codesOf, editedTokenizer, fileWith, folderWith, jsonLines, lastReport, run, SAMPLE } from '../support/index.ts'
import { FROM_CACHE } from '../support/three-ways.ts'
import { faultyChats, inFiles } from './data.ts'

const noteOf = (task) => lastReport(task).notes.find((note) => FROM_CACHE.test(note))
const entriesOf = (folder) => readdirSync(folder).map((name) => `${folder}/${name}`)

/** Enough for the cache to be used by default, in three files. */
function largeFolder() {
  const rows = (file) =>
    Array.from({ length: 900 }, (_, i) => ({ text: `Row ${i} of ${file}. ${'The ferry left. '.repeat(50)}` }))
  return folderWith(Object.fromEntries(['a', 'b', 'c'].map((file) => [`${file}.jsonl`, jsonLines(rows(file))])))
}

function rewriteUnseen(path, from, to) {
  utimesSync(path, 1000, 1000)
  const { size } = statSync(path)
  return () => {
    writeFileSync(path, readFileSync(path, 'utf8').replace(from, to))
    utimesSync(path, 1000, 1000)
    expect(statSync(path)).toMatchObject({ size, mtimeMs: 1_000_000 })
  }
}

test('only the file that changed is read again, also if it keeps its size and time', async ({ task }) => {
  const [folder, cache] = [largeFolder(), folderWith()]
  const spoil = rewriteUnseen(`${folder}/b.jsonl`, 'Row 7 of', 'Ro\\u0000')
  await expect(dataset(folder)).toHaveCleanText({ cache })
  expect(noteOf(task)).toBeUndefined()
  await expect(dataset(folder)).toHaveCleanText({ cache })
  expect(noteOf(task)).toBe('All 3 files had not changed, and had results in the cache.')
  spoil()
  await expect(dataset(folder)).not.toHaveCleanText({ cache })
  expect(noteOf(task)).toBe('2 of 3 files had not changed, and had results in the cache.')
  expect(lastReport(task).findings[0].cases[0].location).toMatchObject({ file: `${folder}/b.jsonl`, line: 8 })
})

test('the pass that matchers share notices such a rewrite too', async () => {
  const [tokenizer, file] = [await loadTokenizer(`${SAMPLE}/tokenizer`), fileWith('a.txt', 'one two three\n')]
  const [text, join] = [corpus(file), rewriteUnseen(file, ' ', '-')]
  expect((await measureTokenizer(tokenizer, text)).words).toBe(3)
  join()
  expect((await measureTokenizer(tokenizer, text)).words).toBe(2)
})

test('the environment names the folder or turns it off, and the option wins', async ({ task }) => {
  onTestFinished(() => void vi.unstubAllEnvs())
  const [data, home] = [dataset(largeFolder()), folderWith()]
  const isCached = async (options = {}) => (await expect(data).toHaveCleanText(options), noteOf(task) !== undefined)
  vi.stubEnv('XDG_CACHE_HOME', home)
  vi.stubEnv('VITEST_LLM_DATA_CACHE', undefined)
  expect([await isCached(), await isCached(), await isCached({ cache: false })]).toEqual([false, true, false])
  expect(readdirSync(`${home}/vitest-llm-data`)).toHaveLength(3)
  vi.stubEnv('VITEST_LLM_DATA_CACHE', 'off')
  expect([await isCached(), await isCached({ cache: true })]).toEqual([false, true])
  vi.stubEnv('VITEST_LLM_DATA_CACHE', folderWith())
  expect([await isCached(), await isCached()]).toEqual([false, true])
})

test('what only judges the findings is no part of the key', async ({ task }) => {
  const [data, options] = [conversations(inFiles(faultyChats)), { cache: folderWith(), workers: 1 }]
  await expect(data).not.toHaveCleanText(options)
  await expect(data).toHaveCleanText({ ...options, allow: ['nul-character'] })
  expect(noteOf(task)).toBeDefined()
})

describe('another result is never given', () => {
  const source = inFiles(faultyChats)
  const template = readFileSync(`${SAMPLE}/chat/template.jinja`, 'utf8')
  async function measure(task, cache, { folder, format = {}, load = {}, read = {}, check = {} }) {
    const tokenizer = await loadTokenizer(folder, load)
    const examples = tokenize(conversations(source, read), { tokenizer, format: chatTemplate(format) })
    await expect(examples)
      .toSurviveTruncation({ cache, workers: 1, ...check })
      .catch(() => {})
    return [noteOf(task) !== undefined, lastReport(task).metrics, codesOf(task)]
  }
  const edit = (folder, name, content) =>
    writeFileSync(`${folder}/${name}`, typeof content === 'string' ? content : JSON.stringify(content))
  test.for([
    ['an option of the format', () => ({ format: { maxLength: 30 } })],
    ['an option of the reader', () => ({ read: { system: 'source' } })],
    ['an option of the check', () => ({ check: { groupBy: 'source' } })],
    ['an option of the tokenizer', () => ({ load: { addTokens: ['Is it'] } })],
    ['its own template', (folder) => edit(folder, 'chat_template.jinja', `Hello. ${template}`)],
    ["its model's limit", (folder) => edit(folder, 'config.json', { max_position_embeddings: 20 })],
    [
      'its merges',
      (folder) =>
        edit(
          folder,
          'tokenizer.json',
          readFileSync(`${editedTokenizer(({ model }) => model.merges.splice(9))}/tokenizer.json`, 'utf8'),
        ),
    ],
  ] as const)('after a change to %s', async ([, change], { task }) => {
    const files = {
      'tokenizer.json': readFileSync(`${SAMPLE}/tokenizer/tokenizer.json`),
      'chat_template.jinja': template,
    }
    const [folder, cache] = [folderWith(files), folderWith()]
    await measure(task, cache, { folder })
    expect((await measure(task, cache, { folder }))[0]).toBe(true)
    const changed = { folder, ...change(folder) }
    expect(await measure(task, cache, changed)).toEqual(await measure(task, false, changed))
  })

  test.for(['own.jinja', '{own}.jinja'])("after a change to a template's file, %s", async (name, { task }) => {
    const [file, cache] = [fileWith(name, template), folderWith()]
    const given = { folder: `${SAMPLE}/tokenizer`, format: { template: file } }
    const [, before] = await measure(task, cache, given)
    writeFileSync(file, `Hello. ${template}`)
    const [wasCached, after] = await measure(task, cache, given)
    expect([wasCached, after.lengths.max > before.lengths.max]).toEqual([false, true])
  })
})

test('an entry that is damaged, cut or deleted is a miss, and is written again', async ({ task }) => {
  const [data, options] = [conversations(inFiles(faultyChats)), { cache: folderWith(), workers: 1 }]
  await expect(data).not.toHaveCleanText(options)
  const { findings } = lastReport(task)
  const [flipped, cut, gone] = entriesOf(options.cache)
  writeFileSync(
    flipped,
    readFileSync(flipped).map((byte, i) => (i === 99 ? ~byte : byte)),
  )
  writeFileSync(cut, readFileSync(cut).subarray(0, 20))
  rmSync(gone)
  await expect(data).not.toHaveCleanText(options)
  expect([noteOf(task), lastReport(task).findings]).toEqual([undefined, findings])
  await expect(data).not.toHaveCleanText(options)
  expect(noteOf(task)).toMatch(/^All 3 files/)
})

test('a folder that cannot be written changes no verdict', async ({ task }) => {
  await expect(conversations(inFiles(faultyChats))).not.toHaveCleanText({
    cache: `${fileWith('a', '')}/in`,
    workers: 1,
  })
  expect(codesOf(task)).toEqual({ 'nul-character': 3 })
})

test('no entry shows any text, and under redact no evidence leaves a thread', async ({ task }) => {
  const [data, cache] = [conversations(inFiles(faultyChats)), folderWith()]
  const heard = vi.spyOn(Worker.prototype, 'emit')
  onTestFinished(() => heard.mockRestore())
  const holdsText = (bytes) =>
    ['utf8', 'utf16le'].some((encoding) => Buffer.from(bytes).includes('It is 5.', 0, encoding as never))
  const sentText = () => heard.mock.calls.splice(0).some(([, message]) => message?.answer?.results.some(holdsText))
  await expect(data).not.toHaveCleanText({ cache, workers: 1 })
  expect(sentText()).toBe(true)
  await expect(data).not.toHaveCleanText({ cache, workers: 1, redact: true })
  expect([noteOf(task), sentText()]).toEqual([undefined, false])
  expect(entriesOf(cache).map((path) => holdsText(readFileSync(path)))).toEqual(Array(6).fill(false))
})

test('runs at the same time share a folder, and end by themselves', async () => {
  const [source, cache] = [inFiles(faultyChats), folderWith()]
  const program = `import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
    const tokenizer = await loadTokenizer('${SAMPLE}/tokenizer')
    for (let i = 0; i < 5; i++)
      console.log((await measureTokenizer(tokenizer, corpus('${source}', { text: 'source' }), { cache: '${cache}', workers: 1 })).words)`
  const runs = await Promise.all([1, 2, 3].map(() => run(process.execPath, ['--input-type=module', '-e', program])))
  expect(runs).toMatchObject(Array(3).fill({ status: 0, stdout: '300\n'.repeat(5), stderr: '' }))
  expect(entriesOf(cache)).toHaveLength(3)
})

test('past its bound, the entries that were used least lately go, and no other file does', async () => {
  const folder = folderWith({ 'notes.txt': 'x'.repeat(200_000) })
  const [store, keys] = [new Store(folder, 100_000), [1, 2, 3, 4].map((byte) => Buffer.alloc(32, byte))]
  for (const [i, key] of keys.entries()) {
    const before = entriesOf(folder)
    await store.write(key, Buffer.alloc(30_000))
    utimesSync(
      entriesOf(folder).find((path) => !before.includes(path))!,
      i + 1,
      i + 1,
    )
  }
  await store.read(keys[0])
  await store.prune()
  expect(await Promise.all(keys.map((key) => store.has(key)))).toEqual([true, false, true, true])
  expect(readdirSync(folder)).toContain('notes.txt')
})
