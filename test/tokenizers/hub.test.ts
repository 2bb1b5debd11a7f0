import { readdirSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { COMMIT, startHub, useEmptyCache } from '../support/hub-server.ts'
import { failure, has, python, SAMPLE, vectors } from '../support/index.ts'

const files = {
  'tokenizer.json': readFileSync(`${SAMPLE}/tokenizer/tokenizer.json`),
  'tokenizer_config.json': readFileSync(`${SAMPLE}/tokenizer/tokenizer_config.json`),
}
const LOADED = { name: 'org/name', vocabularySize: 1400, special: { eos: 1 } }

afterEach(() => vi.restoreAllMocks())

describe('from a Hub on loopback', () => {
  test("fills Python's cache layout, and sends the token to the Hub alone", async () => {
    const { cache, hub, storage } = await startHub(files)
    vi.stubEnv('HF_TOKEN', 'secret')
    expect(await loadTokenizer('hf://org/name')).toMatchObject(LOADED)
    const repo = `${cache}/models--org--name`
    expect(readFileSync(`${repo}/refs/main`, 'utf8')).toBe(COMMIT)
    expect(readFileSync(`${repo}/snapshots/${COMMIT}/tokenizer.json`)).toEqual(files['tokenizer.json'])
    expect(readdirSync(`${repo}/.no_exist/${COMMIT}`)).toContain('special_tokens_map.json')
    expect(new Set(hub.requests.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer secret']))
    expect(storage.requests.map(({ authorization }) => authorization)).toEqual([undefined, undefined])
  })

  test('a warm cache needs one request for a branch, and none for a commit or offline', async () => {
    const { hub } = await startHub(files)
    await loadTokenizer('hf://org/name')
    hub.requests.length = 0
    await loadTokenizer('hf://org/name')
    expect(hub.requests).toHaveLength(1)
    expect(await loadTokenizer(`hf://org/name@${COMMIT}`)).toMatchObject(LOADED)
    vi.stubEnv('HF_HUB_OFFLINE', 'ON')
    expect(await loadTokenizer('hf://org/name')).toMatchObject(LOADED)
    expect(hub.requests).toHaveLength(1)
  })

  test('a cached commit needs no request for its chat template either', async () => {
    const { hub } = await startHub({ ...files, 'chat_template.jinja': '{{ messages }}' })
    const load = () => loadTokenizer(`hf://org/name@${COMMIT}`, { chatTemplate: 'default' })
    await load()
    hub.requests.length = 0
    await load()
    expect(hub.requests).toEqual([])
  })

  test('a branch that moved is followed', async () => {
    const server = await startHub(files)
    await loadTokenizer('hf://org/name')
    server.commit = 'f'.repeat(40)
    server.files = { 'tokenizer.json': readFileSync(`${SAMPLE}/previous/tokenizer.json`) }
    expect(await loadTokenizer('hf://org/name')).toMatchObject({ vocabularySize: 600 })
  })

  test('with the Hub down, the cache is used and that is said', async () => {
    const { hub } = await startHub(files)
    await loadTokenizer('hf://org/name')
    await hub.close()
    const warn = vi.spyOn(console, 'warn').mockReturnValue()
    expect(await loadTokenizer('hf://org/name')).toMatchObject(LOADED)
    expect(warn.mock.calls).toEqual([
      [`hf://org/name: the Hub is not available (ECONNREFUSED), so the cached commit ${COMMIT} is used.`],
    ])
    expect(await failure(loadTokenizer('hf://org/other'))).toContain(
      'It is not in the cache, and the Hub is not available',
    )
  })

  test('a revision with slashes, and a folder inside the repository', async () => {
    await startHub({ 'text encoder/tokenizer.json': files['tokenizer.json'] })
    expect(await loadTokenizer('hf://org/name@refs/pr/1/text encoder')).toMatchObject({ vocabularySize: 1400 })
  })

  test('a busy Hub, a cut transfer and a damaged one are tried again, and leave nothing behind', async () => {
    const server = await startHub(files)
    const statuses = [429, 503]
    server.intercept = (_, response) =>
      statuses.length > 0 && response.writeHead(statuses.shift(), { 'retry-after': '0' }).end()
    const faults = [
      (response) => response.end(Buffer.alloc(files['tokenizer.json'].length)),
      (response) => response.writeHead(200, { 'content-length': 9999 }).write('{', () => response.destroy()),
    ]
    server.interceptStorage = (_, response) => faults.length > 0 && (faults.shift()!(response), true)
    expect(await loadTokenizer('hf://org/name')).toMatchObject(LOADED)
    expect([statuses, faults]).toEqual([[], []])
    expect(readdirSync(`${server.cache}/models--org--name/blobs`)).toHaveLength(2)
  })

  test.each([
    [
      'hf://org/missing',
      'hf://org/missing: The Hub has no such repository, or it is private (HTTP 401).\nFix: Check the name. For a private one, set HF_TOKEN.',
    ],
    ['hf://org/name@v9', 'The repository has no revision v9.'],
    ['hf://org/name/empty', 'hf://org/name/empty: No tokenizer'],
    ['hf://gpt2', 'The owner is required'],
    ['hf://org/name@..%2F..%2Fx', 'is not a Hub address'],
    ['hf://org/name/../x', 'is not a Hub address'],
  ])('%s says what to do', async (source, message) => {
    await startHub(files)
    expect(await failure(loadTokenizer(source))).toContain(message)
  })

  test('a gated repository says what to do, and the token stays out of it', async () => {
    const server = await startHub(files)
    vi.stubEnv('HF_TOKEN', 'hf_secret')
    server.intercept = (_, response) =>
      response.writeHead(403, { 'x-error-code': 'GatedRepo', 'x-error-message': 'hf_secret' }).end()
    expect(await failure(loadTokenizer('hf://org/name'))).toBe(
      `hf://org/name: This repository is gated.\nFix: Accept its terms at ${server.hub.origin}/org/name, and check that HF_TOKEN belongs to an account with access.`,
    )
  })

  test('offline with a cold cache', async () => {
    const { hub } = await startHub(files)
    vi.stubEnv('HF_HUB_OFFLINE', '1')
    expect(await failure(loadTokenizer('hf://org/name'))).toContain(
      'It is not in the cache, and HF_HUB_OFFLINE is set.',
    )
    expect(hub.requests).toEqual([])
  })
})

describe.skipIf(!has.hub)('from the real Hub', () => {
  test.skipIf(!has.shared)('GPT-2 gives the ids of the local file, and then loads offline', async () => {
    useEmptyCache()
    const online = await loadTokenizer('hf://openai-community/gpt2')
    vi.stubEnv('HF_HUB_OFFLINE', '1')
    const requests = vi.spyOn(globalThis, 'fetch')
    const warn = vi.spyOn(console, 'warn')
    const offline = await loadTokenizer('hf://openai-community/gpt2')
    expect([requests.mock.calls, warn.mock.calls]).toEqual([[], []])
    const probes = vectors('token-ids').filter(({ tokenizer }) => tokenizer === 'gpt2')
    expect(probes).toHaveLength(22)
    for (const tokenizer of [online, offline]) {
      expect(tokenizer).toMatchObject({ vocabularySize: 50_257, special: { eos: 50_256 } })
      for (const { text, ids } of probes) expect(await tokenizer.encode(text)).toEqual(ids)
    }
  })

  test.skipIf(!has.python)('Python finds our download, and we find its', async () => {
    const env = { HF_HUB_CACHE: resolve(useEmptyCache()) }
    const download =
      'from huggingface_hub import hf_hub_download\nresult = len(json.load(open(hf_hub_download(data, "tokenizer.json")))["model"]["vocab"])'
    await loadTokenizer('hf://openai-community/gpt2')
    expect(await python(download, 'openai-community/gpt2', { ...env, HF_HUB_OFFLINE: '1' })).toBe(50_257)
    const size = await python(download, 'google-bert/bert-base-cased', env)
    vi.stubEnv('HF_HUB_OFFLINE', '1')
    expect(await loadTokenizer('hf://google-bert/bert-base-cased')).toMatchObject({ vocabularySize: size })
  })
})
