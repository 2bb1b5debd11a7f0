import { existsSync, statSync } from 'node:fs'
import { copyFile, readFile, stat, symlink, unlink, writeFile } from 'node:fs/promises'
import { dirname, join, relative, sep } from 'node:path'
import { writeAtomically } from '../../core/write.js'
import { walk } from '../paths.js'
import { isCommit, staysInside, type HubAddress } from './address.js'
import type { ListedFile } from './listing.js'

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
    await writeAtomically(join(this.root, 'refs', revision), (draft) => writeFile(draft, commit))
  }

  /** Whether any file of this commit was fetched. */
  has(commit: string): boolean {
    return existsSync(join(this.root, 'snapshots', commit))
  }

  find(commit: string, path: string): string | undefined {
    const file = join(this.root, 'snapshots', commit, path)
    return existsSync(file) && !isFolder(file) ? file : undefined
  }

  /** Whether the commit is known to have no file at this path. It may have a folder there. */
  isAbsent(commit: string, path: string): boolean {
    return (
      existsSync(join(this.root, '.no_exist', commit, path)) || isFolder(join(this.root, 'snapshots', commit, path))
    )
  }

  async saveAbsent(commit: string, path: string): Promise<void> {
    const marks = join(this.root, '.no_exist', commit)
    // A folder that was asked for as a file has a mark, which is in the way. The folder made in its place says the same.
    for (let above = dirname(path); above !== dirname(above); above = dirname(above))
      await unlink(join(marks, above)).catch(() => {})
    if (!isFolder(join(marks, path))) await writeAtomically(join(marks, path), (draft) => writeFile(draft, ''))
  }

  /** The files of a folder as the Hub listed them: to us, or else to Python, which lists only whole repositories. */
  async listing(commit: string, folder: string): Promise<ListedFile[] | undefined> {
    const stored = await readFile(this.listingPath(commit, folder), 'utf8').catch(() => undefined)
    if (stored !== undefined) return JSON.parse(stored) as ListedFile[]
    return (await this.tree(commit))?.filter(({ path }) => folder === '' || path.startsWith(`${folder}/`))
  }

  /** As Python does, it passes over a list that is damaged or of another version. */
  private async tree(commit: string): Promise<ListedFile[] | undefined> {
    try {
      const stored = await readFile(join(this.root, 'trees', `${commit}.json`), 'utf8')
      const tree = JSON.parse(stored) as { format_version: number; files: Record<string, { size: number }> }
      const files = Object.entries(tree.files).map(([path, { size }]) => ({ path, size }))
      return tree.format_version === 1 && files.every(({ path }) => staysInside(path)) ? files : undefined
    } catch {
      return undefined
    }
  }

  async saveListing(commit: string, folder: string, files: ListedFile[]): Promise<void> {
    await writeAtomically(this.listingPath(commit, folder), (draft) => writeFile(draft, JSON.stringify(files)))
  }

  /** The files of a folder that happen to be in the cache. */
  async present(commit: string, folder: string): Promise<ListedFile[]> {
    const snapshot = join(this.root, 'snapshots', commit)
    const paths = existsSync(join(snapshot, folder)) ? await walk(join(snapshot, folder), Infinity) : []
    return Promise.all(
      paths.map(async (path) => ({
        path: relative(snapshot, path).replaceAll(sep, '/'),
        size: (await stat(path)).size,
      })),
    )
  }

  private listingPath(commit: string, folder: string): string {
    return join(this.root, '.listings', commit, `${encodeURIComponent(`/${folder}`)}.json`)
  }

  /** The first bytes of a file lie apart, where Python cannot take them for the whole. */
  private startPath(commit: string, path: string, bytes: number): string {
    return join(this.root, '.starts', commit, `${path}.${bytes}`)
  }

  findStart(commit: string, path: string, bytes: number): string | undefined {
    const file = this.startPath(commit, path, bytes)
    return existsSync(file) ? file : undefined
  }

  async saveStart(
    commit: string,
    path: string,
    bytes: number,
    download: (draft: string) => Promise<void>,
  ): Promise<string> {
    const file = this.startPath(commit, path, bytes)
    if (!existsSync(file)) await writeAtomically(file, download)
    return file
  }

  /** Links a file into a snapshot. `download` is called only if no snapshot has the same content yet. */
  async save(commit: string, path: string, etag: string, download: (draft: string) => Promise<void>): Promise<string> {
    const blob = join(this.root, 'blobs', etag)
    const file = join(this.root, 'snapshots', commit, path)
    if (!existsSync(blob)) await writeAtomically(blob, download)
    // Windows allows links only in developer mode.
    await writeAtomically(file, (draft) =>
      symlink(relative(dirname(file), blob), draft).catch(() => copyFile(blob, draft)),
    )
    return file
  }
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory()
}
