import { createContext, type RunContext } from '../../core/context.js'
import { sum } from '../../core/numbers.js'
import { digestOf } from '../../io/digest.js'
import type { DataFile } from '../../io/paths.js'
import type { RowFiles } from '../../io/source.js'

/** By a file's name and version. */
type Digests = Map<string, Promise<string>>

/** The files of a source, as one run finds them. */
export class Listing {
  readonly bytes: number

  constructor(
    readonly files: DataFile[],
    /** It has what the search had to say. */
    private readonly found: RunContext,
    private readonly contents: Digests,
  ) {
    this.bytes = sum(files, ({ size }) => size)
  }

  /** The hash of a file's content. */
  contentOf(file: DataFile, signal: AbortSignal | undefined): Promise<string> {
    const key = `${file.name} ${file.version}`
    if (!this.contents.has(key)) {
      const digest = file.fetch(signal).then((path) => digestOf(path, signal))
      this.contents.set(key, digest)
      // The check that asked may have timed out, which is no reason for a later one to do without.
      digest.catch(() => this.contents.delete(key))
    }
    return this.contents.get(key)!
  }

  tell({ faults, notes, hubSources, afterReading }: RunContext): void {
    faults.merge(this.found.faults.counts())
    for (const note of this.found.notes) notes.add(note)
    for (const [source, revision] of this.found.hubSources) hubSources.set(source, revision)
    for (const verify of this.found.afterReading) afterReading.add(verify)
  }
}

const listings = new WeakMap<object, Map<RowFiles, Listing>>()
/** A preset hashes each file once. */
const digests = new WeakMap<object, Digests>()

export async function listingOf(
  source: RowFiles,
  { run = {}, suite = run, signal, redact }: RunContext,
): Promise<Listing> {
  const known = listings.get(run) ?? new Map<RowFiles, Listing>()
  listings.set(run, known)
  if (!digests.has(suite)) digests.set(suite, new Map())
  const found = { ...createContext(signal), redact }
  if (!known.has(source)) known.set(source, new Listing(await source.list(found), found, digests.get(suite)!))
  return known.get(source)!
}
