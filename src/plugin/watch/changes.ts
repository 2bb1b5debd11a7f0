import { join } from 'node:path'
import type { Listing } from '../../core/dependencies.js'
import { listFiles } from '../../io/paths.js'
import { stateOf, type Inputs } from './inputs.js'

/** The paths that are no longer as a test file found them, each with its present stamp. */
export type Changes = Map<string, string>

/** Vitest and Python make these during a run. */
const BY_PRODUCT = /(^|\/)__(snapshots|pycache)__\//

/** One look at the disk, which asks once about what several test files have read. */
export class DiskView {
  private readonly stamps = new Map<string, string>()
  private readonly searches = new Map<string, string[]>()

  async changesTo({ files, listings }: Inputs): Promise<Changes> {
    const paths = Object.keys(files).filter((path) => this.stampOf(path) !== files[path]!.stamp)
    const cameOrWent: string[][] = []
    for (const listing of listings) cameOrWent.push(await this.differenceFrom(listing))
    return new Map([...paths, ...cameOrWent.flat()].map((path) => [path, this.stampOf(path)]))
  }

  private stampOf(path: string): string {
    if (!this.stamps.has(path)) this.stamps.set(path, stateOf(path).stamp)
    return this.stamps.get(path)!
  }

  private async differenceFrom({ folder, glob, names }: Listing): Promise<string[]> {
    const key = JSON.stringify([folder, glob])
    if (!this.searches.has(key)) this.searches.set(key, await listFiles(folder, glob).catch(() => []))
    const [before, now] = [new Set(names), new Set(this.searches.get(key))]
    return [...before, ...now]
      .filter((name) => before.has(name) !== now.has(name) && !BY_PRODUCT.test(name))
      .map((name) => join(folder, name))
  }
}
