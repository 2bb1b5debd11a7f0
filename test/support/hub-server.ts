import { createHash } from 'node:crypto'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { onTestFinished, vi } from 'vitest'
import { folderWith } from './index.ts'

const PAGE = 3
export const COMMIT = 'c0ffee'.padEnd(40, '0')

/** Points the Hub settings of this test at an empty cache, and returns its folder. */
export function useEmptyCache() {
  const home = folderWith()
  const unset = [
    'HF_TOKEN',
    'HUGGING_FACE_HUB_TOKEN',
    'HF_TOKEN_PATH',
    'HF_HUB_CACHE',
    'HUGGINGFACE_HUB_CACHE',
    'HF_HUB_OFFLINE',
    'TRANSFORMERS_OFFLINE',
  ]
  for (const name of unset) vi.stubEnv(name, undefined)
  vi.stubEnv('HF_HOME', home)
  onTestFinished(() => void vi.unstubAllEnvs())
  return `${home}/hub`
}

async function listen(handle) {
  const requests: { method: string; url: string; authorization?: string }[] = []
  const server = createServer((request, response) => {
    requests.push({ method: request.method!, url: request.url!, authorization: request.headers.authorization })
    handle(request, response)
  })
  await new Promise<void>((done) => server.listen(0, '127.0.0.1', done))
  const close = () => new Promise<void>((done) => (server.close(() => done()), server.closeAllConnections()))
  onTestFinished(close)
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, close }
}

/**
 * A Hub on loopback with the one repository `org/name`, whose files lie on a second origin, as large files do.
 * `intercept` and `interceptStorage` may answer a request first, and return true if they did.
 */
export async function startHub(files: Record<string, string | Buffer>) {
  const cache = useEmptyCache()
  const state = {
    files,
    commit: COMMIT,
    intercept: (_request, _response): unknown => false,
    interceptStorage: (_request, _response): unknown => false,
  }
  const storage = await listen((request, response) => {
    if (!state.interceptStorage(request, response)) response.end(state.files[decodeURIComponent(request.url.slice(1))])
  })
  const hub = await listen((request, response) => {
    if (state.intercept(request, response)) return
    const refuse = (status, code, headers = {}) =>
      response.writeHead(status, { 'x-error-code': code, ...headers }).end()
    const url = new URL(request.url, hub.origin)
    const [, repo, verb, revision, path = ''] =
      /^\/(?:api\/\w+\/|datasets\/)?([^/]+\/[^/]+)\/(resolve|tree)\/([^/]+)(?:\/(.+))?$/.exec(url.pathname) ?? []
    if (repo !== 'org/name') return refuse(401, 'RepoNotFound')
    if (!['main', 'refs%2Fpr%2F1', state.commit].includes(revision!)) return refuse(404, 'RevisionNotFound')
    if (verb === 'tree') {
      const inside = Object.keys(state.files).filter(
        (file) => path === '' || file.startsWith(`${decodeURIComponent(path)}/`),
      )
      if (inside.length === 0) return refuse(404, 'EntryNotFound')
      const entries = [
        { type: 'directory', path: 'data', size: 0 },
        ...inside.map((file) => ({ type: 'file', path: file, size: state.files[file]!.length })),
      ]
      const from = Number(url.searchParams.get('cursor'))
      url.searchParams.set('cursor', String(from + PAGE))
      return response
        .writeHead(200, from + PAGE < entries.length ? { link: `<${url.href}>; rel="next"` } : {})
        .end(JSON.stringify(entries.slice(from, from + PAGE)))
    }
    const content = state.files[decodeURIComponent(path)]
    if (content === undefined) return refuse(404, 'EntryNotFound', { 'x-repo-commit': state.commit })
    response
      .writeHead(302, {
        location: `${storage.origin}/${path}`,
        'x-repo-commit': state.commit,
        'x-linked-etag': `"${createHash('sha256').update(content).digest('hex')}"`,
        'x-linked-size': Buffer.byteLength(content),
      })
      .end()
  })
  vi.stubEnv('HF_ENDPOINT', `${hub.origin}/`)
  return Object.assign(state, { cache, hub, storage })
}
