import type { HubRevision } from '../../core/context.js'
import { formatHubAddress, isCommit, type HubAddress } from './address.js'
import { RepoCache } from './cache.js'
import { describeFile, download } from './download.js'
import { hubError } from './errors.js'
import { HubUnavailable, withRetries } from './http.js'
import { listPages, type ListedFile } from './listing.js'
import { hubSettings, type HubSettings } from './settings.js'

export interface Listing {
  files: ListedFile[]
  /** Set where these are only the files that happen to be cached: why the Hub could not be asked what else there is. */
  offline?: string
}

/** The files of one repository at one commit, fetched into the cache as they are asked for. */
export class Snapshot {
  private readonly settings: HubSettings = hubSettings()
  private readonly cache: RepoCache
  /** Known after the first answer. All later files come from it, even if the branch moves meanwhile. */
  private commit: string | undefined
  /** Why only the cache is used, if so. */
  private offline: string | undefined
  /** Files that were not found. The cache is told once the commit is known to exist: a mirror may only lack it. */
  private readonly absent: string[] = []

  constructor(private readonly address: HubAddress) {
    this.cache = new RepoCache(this.settings.cache, address)
    if (isCommit(address.revision)) this.commit = address.revision
    if (this.settings.offline) this.offline = 'HF_HUB_OFFLINE is set'
  }

  get revision(): HubRevision {
    return { commit: this.commit, pinned: isCommit(this.address.revision) }
  }

  /** The local path of a file, or undefined if the repository has no such file. */
  file(path: string, signal?: AbortSignal): Promise<string | undefined> {
    return this.cachedOrFetched(
      path,
      (commit) => this.cache.find(commit, path) ?? (this.cache.isAbsent(commit, path) ? null : undefined),
      () => withRetries(() => this.fetchFile(path, signal), signal),
    )
  }

  /** As `file`, but what is fetched is only its first `bytes`. */
  start(path: string, bytes: number): Promise<string | undefined> {
    return this.cachedOrFetched(
      path,
      (commit) =>
        this.cache.find(commit, path) ??
        this.cache.findStart(commit, path, bytes) ??
        (this.cache.isAbsent(commit, path) ? null : undefined),
      () => withRetries(() => this.fetchFile(path, undefined, bytes), undefined),
    )
  }

  /** As `file`, but under HF_HUB_OFFLINE a file that is not cached counts as absent, as it does for transformers. */
  async optionalFile(path: string): Promise<string | undefined> {
    const unknown = this.commit && !this.cache.find(this.commit, path) && !this.cache.isAbsent(this.commit, path)
    if (!this.settings.offline || !unknown) return this.file(path)
    console.warn(
      `${formatHubAddress({ ...this.address, path })} is not in the cache and ${this.offline}, so it is not read.`,
    )
    return undefined
  }

  /** Every file below a folder. Undefined if there is none. */
  list(folder: string, signal?: AbortSignal): Promise<Listing | undefined> {
    const cached = async (commit: string): Promise<Listing | null | undefined> => {
      const listed = await this.cache.listing(commit, folder)
      if (listed) return listed.length > 0 ? { files: listed } : null
      return this.offline ? { files: await this.cache.present(commit, folder), offline: this.offline } : undefined
    }
    return this.cachedOrFetched(folder, cached, async () => {
      if (!this.commit) await this.resolveThrough(folder, signal)
      if (!this.commit) return undefined
      if (!(await this.cache.listing(this.commit, folder))) {
        const pages: ListedFile[][] = []
        for await (const page of listPages(this.at(folder), this.settings, signal)) pages.push(page)
        if (pages.length === 0 && !this.cache.has(this.commit)) return undefined
        await this.cache.saveListing(this.commit, folder, pages.flat())
      }
      return (await cached(this.commit)) ?? undefined
    })
  }

  /** `cached` gives null for what is known not to exist, and undefined where the cache cannot tell. */
  private async cachedOrFetched<T>(
    path: string,
    cached: (commit: string) => T | null | undefined | Promise<T | null | undefined>,
    fetched: () => Promise<T | undefined>,
  ): Promise<T | undefined> {
    if (this.offline) this.commit ??= await this.cache.commitOf(this.address.revision)
    const known = this.commit === undefined ? undefined : await cached(this.commit)
    if (known !== undefined) return known ?? undefined
    if (this.offline) {
      const fix = this.settings.offline
        ? 'Run once without HF_HUB_OFFLINE.'
        : 'Check the connection and HF_ENDPOINT, and try again.'
      throw hubError({ ...this.address, path }, `It is not in the cache, and ${this.offline}.`, fix)
    }
    try {
      return await fetched()
    } catch (error) {
      if (!(error instanceof HubUnavailable)) throw error
      this.offline = `the Hub is not available (${error.message})`
      const wasResolved = this.commit !== undefined
      const found = await this.cachedOrFetched(path, cached, fetched)
      if (!wasResolved)
        console.warn(`${formatHubAddress(this.address)}: ${this.offline}, so the cached commit ${this.commit} is used.`)
      return found
    }
  }

  /** A listing names no commit, but any file in it does. */
  private async resolveThrough(folder: string, signal: AbortSignal | undefined): Promise<void> {
    for await (const [first] of listPages(this.at(folder), this.settings, signal)) {
      if (!first) continue
      const { commit } = await withRetries(() => describeFile(this.at(first.path), this.settings, signal), signal)
      return this.settle(commit)
    }
  }

  private async fetchFile(path: string, signal: AbortSignal | undefined, most = Infinity): Promise<string | undefined> {
    const { commit, content } = await describeFile(this.at(path), this.settings, signal)
    await this.settle(commit)
    if (!content) this.absent.push(path)
    if (this.commit && (commit || this.cache.has(this.commit)))
      for (const each of this.absent.splice(0)) await this.cache.saveAbsent(this.commit, each)
    if (!commit || !content) return undefined
    const fetch = (draft: string): Promise<void> => download(this.at(path), content, draft, this.settings, signal, most)
    return (
      this.cache.find(commit, path) ??
      (most < Infinity && most < (content.size ?? Infinity)
        ? this.cache.saveStart(commit, path, most, fetch)
        : this.cache.save(commit, path, content.etag, fetch))
    )
  }

  private async settle(commit: string | undefined): Promise<void> {
    if (this.commit || !commit) return
    this.commit = commit
    await this.cache.saveCommit(this.address.revision, commit)
  }

  private at(path: string): HubAddress {
    return { ...this.address, revision: this.commit ?? this.address.revision, path }
  }
}
