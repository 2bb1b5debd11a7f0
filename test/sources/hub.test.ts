import { readdirSync, rmSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { afterEach, expect, test, vi } from 'vitest'
import { compareTokenizers, corpus, loadTokenizer } from 'vitest-llm-data'
import { COMMIT, startHub } from '../support/hub-server.ts'
import { collect, failure, jsonLines, lastReport, SAMPLE } from '../support/index.ts'

const parts = Array.from({ length: 8 }, (_, n) => `part ${n}`)
const files = {
  'README.md': 'About',
  '.gitattributes': '',
  ...Object.fromEntries(parts.toReversed().map((text) => [`data/${text}.jsonl.gz`, gzipSync(jsonLines([{ text }]))])),
  'notes/a#1.txt': 'note',
}
const REPO = 'hf://datasets/org/name'
const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)

afterEach(() => vi.restoreAllMocks())

test('a glob, a folder, a file and the whole repository, over paged listings', async () => {
  await startHub(files)
  expect(await collect(corpus(`${REPO}@${COMMIT}/data/*.jsonl.gz`, { expect: { files: 8 } }))).toEqual(parts)
  expect(await collect(corpus(`${REPO}/data`))).toEqual(parts)
  expect(await collect(corpus(`${REPO}@refs/pr/1/notes/a#1.txt`))).toEqual(['note'])
  expect(await collect(corpus(`${REPO}/**/*.txt`))).toEqual(['note'])
  expect(await collect(corpus(REPO))).toEqual([...parts, 'note'])
})

test('a folder named like a data file, as Spark writes it', async () => {
  const { hub } = await startHub({ 'train.jsonl/_SUCCESS': '', 'train.jsonl/part-0.jsonl': '{"text": "a"}' })
  expect(await collect(corpus(`${REPO}/train.jsonl`))).toEqual(['a'])
  expect(await failure(collect(corpus(`${REPO}/train.jsonl/part-1.jsonl`)))).toContain('The Hub has no such file')
  hub.requests.length = 0
  expect(await collect(corpus(`${REPO}@${COMMIT}/train.jsonl`))).toEqual(['a'])
  vi.stubEnv('HF_HUB_OFFLINE', '1')
  expect(await collect(corpus(`${REPO}/train.jsonl`))).toEqual(['a'])
  expect(hub.requests).toEqual([])
})

test('only the files that are read are downloaded, and the token goes to the Hub alone', async () => {
  const { hub, storage } = await startHub(files)
  vi.stubEnv('HF_TOKEN', 'secret')
  await collect(corpus(`${REPO}/data/*`).take(2))
  expect(storage.requests.map(({ authorization }) => authorization)).toEqual([undefined, undefined])
  expect(hub.requests.every(({ authorization }) => authorization === 'Bearer secret')).toBe(true)
})

test('a next page on another host gets no token', async () => {
  const server = await startHub(files)
  vi.stubEnv('HF_TOKEN', 'secret')
  server.intercept = (request, response) =>
    request.url.includes('/tree/') &&
    response.writeHead(200, { link: `<${server.storage.origin}/next>; rel="next"` }).end('[]')
  server.interceptStorage = (request, response) =>
    request.url === '/next' && response.end('[{"type": "file", "path": "notes/a#1.txt", "size": 4}]')
  expect(await collect(corpus(`${REPO}@${COMMIT}/notes`))).toEqual(['note'])
  expect(server.storage.requests[0]).toEqual({ method: 'GET', url: '/next', authorization: undefined })
})

test('a pinned source needs no network once it is cached, and a branch none offline', async () => {
  const { hub } = await startHub(files)
  await collect(corpus(`${REPO}/data/*`))
  hub.requests.length = 0
  expect(await collect(corpus(`${REPO}@${COMMIT}/data/*`))).toEqual(parts)
  vi.stubEnv('HF_HUB_OFFLINE', '1')
  expect(await collect(corpus(`${REPO}/data/*`))).toEqual(parts)
  expect(hub.requests).toEqual([])
})

test('offline, a half-filled cache does not pass for the dataset', async ({ task }) => {
  const { cache } = await startHub(files)
  await collect(corpus(`${REPO}/data/*`).take(2))
  vi.stubEnv('HF_HUB_OFFLINE', '1')
  expect(await failure(collect(corpus(`${REPO}/data/*`)))).toContain('data/part 2.jsonl.gz: It is not in the cache')
  // As Python leaves it: files, and no listing.
  rmSync(`${cache}/datasets--org--name/.listings`, { recursive: true })
  const source = `${REPO}@${COMMIT}/data/*`
  expect(await failure(expect(tokenizer).toRoundTrip(corpus(source)))).toContain('2 files in the cache')
  expect(lastReport(task).findings).toMatchObject([{ code: 'unlisted-source', severity: 'error' }])
  await expect(tokenizer).toRoundTrip(corpus(source, { expect: { files: 2 } }))
})

test('one source stays at one commit while its branch moves', async () => {
  const server = await startHub(files)
  const text = corpus(`${REPO}/notes`)
  await collect(text)
  Object.assign(server, { commit: 'f'.repeat(40), files: { 'notes/b.txt': 'moved' } })
  expect([await collect(text), await collect(corpus(`${REPO}/notes`))]).toEqual([['note'], ['moved']])
})

test('a busy listing is tried again', async () => {
  const server = await startHub(files)
  const answers = [
    [429, { ratelimit: '"api";r=0;t=0' }],
    [500, {}],
  ]
  server.intercept = (request, response) =>
    request.url.includes('cursor') && answers.length > 0 && response.writeHead(...answers.shift()!).end()
  expect(await collect(corpus(`${REPO}/data`))).toEqual(parts)
  expect(answers).toEqual([])
})

test('a download that never completes leaves no file behind', async () => {
  const server = await startHub(files)
  server.interceptStorage = (_, response) => response.end('n')
  expect(await failure(collect(corpus(`${REPO}@${COMMIT}/notes`)))).toContain(
    'the Hub is not available (it sent 1 of 4 bytes)',
  )
  expect(
    readdirSync(`${server.cache}/datasets--org--name`, { recursive: true }).filter((path) =>
      /^(blobs|snapshots)./.test(path as string),
    ),
  ).toEqual([])
})

test.each([
  [
    `${REPO}/data/*.csv`,
    `${REPO}/data/*.csv: This pattern matches no file.\nFix: Check the pattern. ${REPO}/data holds part 0.jsonl.gz`,
  ],
  [`${REPO}/gone/*.csv`, `${REPO}/gone: The Hub has no such file or folder.`],
  [`${REPO}/gone.csv`, `${REPO}/gone.csv: The Hub has no such file or folder.`],
  [`${REPO}@v9/data`, 'The repository has no revision v9.'],
  ['hf://datasets/org/private/*.csv', 'For a private one, set HF_TOKEN.'],
])('%s says what to do', async (source, message) => {
  await startHub(files)
  expect(await failure(collect(corpus(source)))).toContain(message)
})

test('a gated dataset, and a listing that would leave the cache', async () => {
  const server = await startHub(files)
  server.intercept = (_, response) => response.writeHead(401, { 'x-error-code': 'GatedRepo' }).end()
  expect(await failure(collect(corpus(REPO)))).toContain(
    `Accept its terms at ${server.hub.origin}/datasets/org/name, and set HF_TOKEN.`,
  )
  server.intercept = (_, response) => response.end('[{"type": "file", "path": "../../a.txt"}]')
  expect(await failure(collect(corpus(REPO)))).toContain('The answer is not a listing from a Hub.')
})

test('the gate records commits, and warns of a source that names none', async () => {
  await startHub(files)
  vi.stubEnv('HF_TOKEN', 'hf_secret')
  const compare = (source) =>
    compareTokenizers(tokenizer, {
      against: { v1: `${SAMPLE}/previous` },
      on: { hub: corpus(source) },
      by: ['fertility'],
    })
  const [moving, pinned] = [await compare(`${REPO}/data`), await compare(`${REPO}@${COMMIT}/data`)]
  expect(moving.findings.map(({ code }) => code)).toContain('unpinned-source')
  expect(pinned.findings.map(({ code }) => code)).not.toContain('unpinned-source')
  expect([moving.corpora[0]!.revision, pinned.corpora[0]!.revision]).toEqual([COMMIT, COMMIT])
  expect(JSON.stringify(moving)).not.toContain('hf_secret')
})

test.each([
  ['listing', 'hub'],
  ['download', 'storage'],
])('a %s that falls silent is tried five times, and then explained', async (_, origin) => {
  const server = await startHub(files)
  vi.stubEnv('HF_HUB_DOWNLOAD_TIMEOUT', '0.02')
  // Served from memory, so that only the body can run out of time.
  const { fetch } = globalThis
  const stalls = (url: URL) => url.origin === server[origin].origin && !url.pathname.includes('/resolve/')
  const cancel = vi.fn()
  const silent = () => new ReadableStream({ start: (body) => body.enqueue(Buffer.from('[')), cancel })
  const spy = vi
    .spyOn(globalThis, 'fetch')
    .mockImplementation(async (url, init) =>
      stalls(url as URL) ? new Response(silent()) : fetch(url, { ...init, signal: undefined }),
    )
  const source = `${REPO}@${COMMIT}/notes${origin === 'hub' ? '' : '/a#1.txt'}`
  expect(await failure(collect(corpus(source)))).toContain(
    'the Hub is not available (the transfer stalled for 0.02 s, which HF_HUB_DOWNLOAD_TIMEOUT can raise)',
  )
  const stalled = spy.mock.calls.filter(([url]) => stalls(url as URL))
  expect(stalled.filter(([, init]) => !new Headers(init!.headers).has('range'))).toHaveLength(5)
  expect(cancel).toHaveBeenCalledTimes(stalled.length)
})

test('what a mirror lacks is not remembered as missing from the repository', async () => {
  const server = await startHub(files)
  server.intercept = (_, response) => response.writeHead(404).end()
  const sources = [`${REPO}@${COMMIT}/notes/a#1.txt`, `${REPO}@${COMMIT}/notes`]
  for (const source of sources) expect(await failure(collect(corpus(source)))).toContain('no such file or folder')
  server.intercept = () => false
  for (const source of sources) expect(await collect(corpus(source))).toEqual(['note'])
})
