import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { copyFile, mkdir, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { isCommit, type HubAddress } from './address.js'

/** One repository in the cache, laid out as Python's huggingface_hub does, so that each finds the other's files. */
export class RepoCache {
  private readonly root: string

  constructor(cache: string, { type, repo }: HubAddress) {
    this.root = join(cache, `${type}--${repo.replace('/', '--')}`)
  }

  /** The commit that a branch or tag pointed to when it was last looked up. */
  async commitOf(revision: string): Promise<string | undefined> {
    const stored = await readFile(join(this.root, 'refs', revision), 'utf8').catch(() => '')
    return isCommit(stored.trim()) ? stored.trim() : undefined
  }

  async saveCommit(revision: string, commit: string): Promise<void> {
    if ((await this.commitOf(revision)) === commit) return
    await this.publish(join(this.root, 'refs', revision), (draft) => writeFile(draft, commit))
  }

  find(commit: string, path: string): string | undefined {
    const file = join(this.root, 'snapshots', commit, path)
    return existsSync(file) ? file : undefined
  }

  isAbsent(commit: string, path: string): boolean {
    return existsSync(join(this.root, '.no_exist', commit, path))
  }

  async saveAbsent(commit: string, path: string): Promise<void> {
    await this.publish(join(this.root, '.no_exist', commit, path), (draft) => writeFile(draft, ''))
  }

  /** Links a file into a snapshot. `download` is called only if no snapshot has the same content yet. */
  async save(commit: string, path: string, etag: string, download: (draft: string) => Promise<void>): Promise<string> {
    const blob = join(this.root, 'blobs', etag)
    const file = join(this.root, 'snapshots', commit, path)
    if (!existsSync(blob)) await this.publish(blob, download)
    // Windows allows links only in developer mode.
    await this.publish(file, (draft) =>
      symlink(relative(dirname(file), blob), draft).catch(() => copyFile(blob, draft)),
    )
    return file
  }

  /** Writes beside the target and renames, so that neither a failure nor a second worker ever sees half a file. */
  private async publish(target: string, write: (draft: string) => Promise<void>): Promise<void> {
    const draft = `${target}.${randomUUID()}.incomplete`
    await mkdir(dirname(target), { recursive: true })
    try {
      await write(draft)
      await rename(draft, target)
    } finally {
      await rm(draft, { force: true })
    }
  }
}
