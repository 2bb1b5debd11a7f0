// What huggingface_hub does with the same variables, answers and cache.
import { cpSync, existsSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { afterEach, expect, test, vi } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { COMMIT, startHub } from '../support/hub-server.ts'
import { collect, failure, folderWith } from '../support/index.ts'

const files = { 'notes/a.txt': 'one', 'notes/b.txt': 'two' }
const REPO = 'hf://datasets/org/name'
const read = (path) => collect(corpus(`${REPO}/${path}`))

afterEach(() => vi.restoreAllMocks())

test('HF_HUB_DISABLE_IMPLICIT_TOKEN keeps the token at home', async () => {
  const { hub } = await startHub(files)
  vi.stubEnv('HF_TOKEN', 'secret')
  vi.stubEnv('HF_HUB_DISABLE_IMPLICIT_TOKEN', 'yes')
  expect(await read('notes')).toEqual(['one', 'two'])
  expect(hub.requests.filter(({ authorization }) => authorization)).toEqual([])
  expect(await failure(collect(corpus('hf://datasets/org/private/a.txt')))).toContain(
    'set HF_TOKEN without HF_HUB_DISABLE_IMPLICIT_TOKEN',
  )
})

test('a path may name other variables', async () => {
  await startHub(files)
  const scratch = folderWith()
  vi.stubEnv('SCRATCH', scratch)
  vi.stubEnv('TEAM', 'data')
  vi.stubEnv('HF_HOME', '$SCRATCH/${TEAM}s/$NOT_SET_AT_ALL')
  await read('notes/a.txt')
  expect(existsSync(`${scratch}/datas/$NOT_SET_AT_ALL/hub/datasets--org--name/refs/main`)).toBe(true)
})

test.each([
  ['HF_HUB_ETAG_TIMEOUT', 'notes/a.txt', ['one']],
  ['HF_HUB_DOWNLOAD_TIMEOUT', 'notes', ['one', 'two']],
])('a Hub that never answers gives way to the cache, after %s', { timeout: 10_000 }, async (name, path, texts) => {
  const server = await startHub(files)
  await read(path)
  const warn = vi.spyOn(console, 'warn').mockReturnValue()
  server.intercept = () => true
  vi.stubEnv(name, '0.05')
  expect(await read(path)).toEqual(texts)
  expect(warn).toHaveBeenCalledWith(expect.stringContaining(`no answer in 0.05 s, which ${name} can raise`))
})

test('a download may take longer than its timeout, as long as it goes on', async () => {
  const server = await startHub({ 'notes/a.txt': 'slowly' })
  vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '0.4')
  server.interceptStorage = async (_, response) => {
    for (const letter of 'slowly') await setTimeout(100, response.write(letter))
    response.end()
  }
  expect(await read('notes/a.txt')).toEqual(['slowly'])
})

test('a download that breaks again and again goes on where it stopped', async () => {
  const text = 'abcdefg'
  const server = await startHub({ 'notes/a.txt': text })
  const asked: number[] = []
  server.interceptStorage = ({ headers }, response) => {
    const from = Number(/\d+/.exec(headers.range ?? '0')![0])
    asked.push(from)
    response.writeHead(from ? 206 : 200, { 'content-length': 7 - from, 'content-range': `bytes ${from}-6/7` })
    response.write(text[from])
    return setTimeout(50).then(() => response.destroy())
  }
  expect(await read('notes/a.txt')).toEqual([text])
  expect([...new Set(asked)]).toEqual([0, 1, 2, 3, 4, 5, 6])
})

test('it starts anew where the server cannot send a part', async () => {
  const server = await startHub({ 'notes/a.txt': 'whole' })
  server.interceptStorage = (_, response) =>
    server.storage.requests.length === 1 && (response.write('wh'), setTimeout(50).then(() => response.destroy()))
  expect(await read('notes/a.txt')).toEqual(['whole'])
})

test("a mirror's redirect to storage describes the file, also with a plain ETag", async () => {
  const server = await startHub(files)
  const headers = { location: `${server.storage.origin}/notes/a.txt`, 'x-repo-commit': COMMIT, etag: '"abc"' }
  server.intercept = (_, response) => response.writeHead(302, headers).end()
  expect(await read('notes/a.txt')).toEqual(['one'])
})

test("offline, Python's list of a repository shows that a file is missing from the cache", async () => {
  const { cache } = await startHub({})
  vi.stubEnv('HF_HUB_OFFLINE', '1')
  const listed = ['notes/a.txt', 'notes/b.txt', 'notes-old/c.txt'].map((path) => [path, { size: 3, blob_id: 'abc' }])
  const store = (stored) => cpSync(folderWith(stored), `${cache}/datasets--org--name`, { recursive: true })
  const tree = (format_version) => ({ [`trees/${COMMIT}.json`]: { format_version, files: Object.fromEntries(listed) } })

  store({ 'refs/main': COMMIT, [`snapshots/${COMMIT}/notes/a.txt`]: 'one', ...tree(2) })
  expect(await read('notes')).toEqual(['one'])
  store(tree(1))
  expect(await failure(read('notes'))).toContain('notes/b.txt: It is not in the cache')
  store({ [`snapshots/${COMMIT}/notes/b.txt`]: 'two' })
  expect(await read('notes')).toEqual(['one', 'two'])
})
