import { createHash } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { isCommit, type HubAddress } from './address.js'
import { hubError, refusal } from './errors.js'
import { bodyOf, HubUnavailable, request, withRetries } from './http.js'
import { isAbsent } from './listing.js'
import type { HubSettings } from './settings.js'

export interface Content {
  etag: string
  size: number | undefined
}

function urlOf({ type, repo, revision, path }: HubAddress, { endpoint }: HubSettings): string {
  const file = path.split('/').map(encodeURIComponent).join('/')
  return `${endpoint}/${type === 'models' ? '' : `${type}/`}${repo}/resolve/${encodeURIComponent(revision)}/${file}`
}

/** Asks about a file. `content` is undefined if there is no such file, and `commit` too if a mirror did not say. */
export async function describeFile(
  address: HubAddress,
  settings: HubSettings,
  signal: AbortSignal | undefined,
): Promise<{ commit?: string; content?: Content }> {
  const head = await request(urlOf(address, settings), 'HEAD', settings, signal)
  const header = (name: string): string | undefined => head.headers.get(name) ?? undefined
  const named = header('x-repo-commit') ?? ''
  const commit = [address.revision, named].find(isCommit)
  if (isAbsent(head)) return isCommit(named) ? { commit } : {}
  if (head.status >= 400) throw refusal({ ...address, path: '' }, head, settings)

  const etag = (header('x-linked-etag') ?? header('etag') ?? '').replace(/^W\/|"/g, '')
  if (!commit || !/^[\w-]+$/.test(etag)) {
    throw hubError(
      address,
      'The answer did not come from a Hub: it names no commit or no ETag.',
      'Check HF_ENDPOINT and any proxy.',
    )
  }
  const size = header('x-linked-size') ?? (head.status === 200 ? header('content-length') : undefined)
  return { commit, content: { etag, size: size === undefined ? undefined : Number(size) } }
}

/** Writes a file to `target`, and verifies it. Of a longer one it takes the first `most` bytes, which nothing can verify. */
export async function download(
  address: HubAddress,
  { etag, size }: Content,
  target: string,
  settings: HubSettings,
  signal: AbortSignal | undefined,
  most = Infinity,
): Promise<void> {
  const url = urlOf(address, settings)
  const response = await request(url, 'GET', settings, signal)
  if (!response.ok) {
    await response.body?.cancel().catch(() => {})
    throw refusal(address, response, settings)
  }
  const hash = createHash('sha256')
  let received = 0
  async function* body(): AsyncIterable<Uint8Array> {
    for await (const chunk of wholeBody(url, response, settings, signal)) {
      hash.update(chunk)
      received += chunk.length
      yield chunk
      if (received > most) return
    }
  }
  // Not a write stream: that may create its file after a failure has been cleaned up.
  await writeFile(target, body())
  if (received > most) return
  if (size !== undefined && received !== size) throw new HubUnavailable(`it sent ${received} of ${size} bytes`)
  // The ETag of a large file is the SHA-256 of its content.
  if (/^[\da-f]{64}$/.test(etag) && hash.digest('hex') !== etag) throw new HubUnavailable('it sent a damaged file')
}

/** A transfer that breaks goes on where it stopped, as long as each try gets further and the server can do that. */
async function* wholeBody(
  url: string,
  first: Response,
  settings: HubSettings,
  signal: AbortSignal | undefined,
): AsyncIterable<Uint8Array> {
  let received = 0
  for (let response = first; ;) {
    const before = received
    try {
      for await (const chunk of bodyOf(response, settings)) {
        received += chunk.length
        yield chunk
      }
      return
    } catch (error) {
      if (!(error instanceof HubUnavailable) || received === before) throw error
      response = await withRetries(() => request(url, 'GET', settings, signal, received), signal)
      if (response.status === 206 && response.headers.get('content-range')?.startsWith(`bytes ${received}-`)) continue
      await response.body?.cancel().catch(() => {})
      throw error
    }
  }
}
