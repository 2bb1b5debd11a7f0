import { createHash } from 'node:crypto'
import { createWriteStream } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { formatHubAddress, isCommit, type HubAddress } from './address.js'
import { RepoCache } from './cache.js'
import { hubError, refusal } from './errors.js'
import { brokenTransfer, HubUnavailable, request, withRetries } from './http.js'
import { hubSettings, type HubSettings } from './settings.js'

/** The files of one repository at one commit, fetched into the cache as they are asked for. */
export class Snapshot {
  private readonly settings: HubSettings = hubSettings()
  private readonly cache: RepoCache
  private resolved: string | undefined
  /** Why only the cache is used, if so. */
  private offline: string | undefined

  constructor(
    private readonly address: HubAddress,
    private readonly signal?: AbortSignal,
  ) {
    this.cache = new RepoCache(this.settings.cache, address)
    if (isCommit(address.revision)) this.resolved = address.revision
    if (this.settings.offline) this.offline = 'HF_HUB_OFFLINE is set'
  }

  /** Known once a file has been asked for. All later files come from it, even if the branch moves meanwhile. */
  get commit(): string | undefined {
    return this.resolved
  }

  /** The local path of a file, or undefined if the repository has no such file. */
  async file(path: string): Promise<string | undefined> {
    if (this.offline) this.resolved ??= await this.cache.commitOf(this.address.revision)
    if (this.resolved) {
      const cached = this.cache.find(this.resolved, path)
      if (cached || this.cache.isAbsent(this.resolved, path)) return cached
    }
    if (this.offline) throw this.notCached(path)
    try {
      return await withRetries(() => this.fetch(path), this.signal)
    } catch (error) {
      if (!(error instanceof HubUnavailable)) throw error
      this.offline = `the Hub is not available (${error.message})`
      const wasResolved = this.resolved !== undefined
      const cached = await this.file(path)
      if (!wasResolved)
        console.warn(
          `${formatHubAddress(this.address)}: ${this.offline}, so the cached commit ${this.resolved} is used.`,
        )
      return cached
    }
  }

  /** As `file`, but offline a file that is not cached counts as absent: Python caches only those that it needed. */
  async optionalFile(path: string): Promise<string | undefined> {
    const unknown = this.resolved && !this.cache.find(this.resolved, path) && !this.cache.isAbsent(this.resolved, path)
    if (!this.offline || !unknown) return this.file(path)
    console.warn(
      `${formatHubAddress({ ...this.address, path })} is not in the cache and ${this.offline}, so it is not read.`,
    )
    return undefined
  }

  private notCached(path: string): Error {
    const fix = this.settings.offline
      ? 'Run once without HF_HUB_OFFLINE.'
      : 'Check the connection and HF_ENDPOINT, and try again.'
    return hubError({ ...this.address, path }, `It is not in the cache, and ${this.offline}.`, fix)
  }

  private async fetch(path: string): Promise<string | undefined> {
    const head = await request(this.url(path), 'HEAD', this.settings, this.signal)
    const header = (name: string): string | undefined => head.headers.get(name) ?? undefined
    const commit = this.resolved ?? header('x-repo-commit') ?? ''
    const absent = head.status === 404 && (header('x-error-code') ?? 'EntryNotFound') === 'EntryNotFound'
    if (head.status >= 400 && !absent) throw refusal(this.address, head, this.settings)
    // A mirror's 404 names no commit, and does not say whether the file or the repository is missing.
    if (absent && !isCommit(commit)) return undefined

    const etag = (header('x-linked-etag') ?? header('etag') ?? '').replace(/^W\/|"/g, '')
    if (!isCommit(commit) || (!absent && !/^[\w-]+$/.test(etag))) {
      throw hubError(
        this.address,
        'The answer did not come from a Hub: it names no commit or no ETag.',
        'Check HF_ENDPOINT and any proxy.',
      )
    }
    if (!this.resolved) await this.cache.saveCommit(this.address.revision, commit)
    this.resolved = commit
    if (absent) return this.cache.saveAbsent(commit, path).then(() => undefined)
    const size = header('x-linked-size') ?? (head.status === 200 ? header('content-length') : undefined)
    return (
      this.cache.find(commit, path) ??
      this.cache.save(commit, path, etag, (draft) => this.download(path, draft, etag, size))
    )
  }

  private async download(path: string, draft: string, etag: string, size: string | undefined): Promise<void> {
    const response = await request(this.url(path), 'GET', this.settings, this.signal)
    if (!response.ok) throw refusal({ ...this.address, path }, response, this.settings)
    const hash = createHash('sha256')
    let received = 0
    async function* body(): AsyncIterable<Uint8Array> {
      try {
        for await (const chunk of response.body ?? []) {
          hash.update(chunk)
          received += chunk.length
          yield chunk
        }
      } catch (error) {
        throw brokenTransfer(error)
      }
    }
    await pipeline(body, createWriteStream(draft))
    if (size !== undefined && received !== Number(size))
      throw new HubUnavailable(`it sent ${received} of ${size} bytes`)
    // The ETag of a large file is the SHA-256 of its content.
    if (/^[\da-f]{64}$/.test(etag) && hash.digest('hex') !== etag) throw new HubUnavailable('it sent a damaged file')
  }

  private url(path: string): string {
    const { type, repo, revision } = this.address
    const file = path.split('/').map(encodeURIComponent).join('/')
    return `${this.settings.endpoint}/${type === 'models' ? '' : `${type}/`}${repo}/resolve/${encodeURIComponent(this.resolved ?? revision)}/${file}`
  }
}
