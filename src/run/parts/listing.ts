import { createContext, type RunContext } from '../../core/context.js'
import { digestOf } from '../../io/digest.js'
import type { DataFile } from '../../io/paths.js'
import type { RowFiles } from '../../io/source.js'

/** The files of a source, as one run finds them. */
export class Listing {
  private readonly contents = new Map<DataFile, Promise<string>>()
  readonly bytes: number

  constructor(
    readonly files: DataFile[],
    /** It has what the search had to say. */
    private readonly found: RunContext,
  ) {
    this.bytes = files.reduce((sum, { size }) => sum + size, 0)
  }

  /** The hash of a file's content. */
  contentOf(file: DataFile, signal: AbortSignal | undefined): Promise<string> {
    if (!this.contents.has(file))
      this.contents.set(
        file,
        file.fetch(signal).then((path) => digestOf(path, signal)),
      )
    return this.contents.get(file)!
  }

  tell({ faults, notes, hubSources, afterReading }: RunContext): void {
    faults.merge(this.found.faults.counts())
    for (const note of this.found.notes) notes.add(note)
    for (const [source, revision] of this.found.hubSources) hubSources.set(source, revision)
    for (const verify of this.found.afterReading) afterReading.add(verify)
  }
}

const listings = new WeakMap<object, Map<RowFiles, Listing>>()

export async function listingOf(source: RowFiles, { run = {}, signal, redact }: RunContext): Promise<Listing> {
  const known = listings.get(run) ?? new Map<RowFiles, Listing>()
  listings.set(run, known)
  const found = { ...createContext(signal), redact }
  if (!known.has(source)) known.set(source, new Listing(await source.list(found), found))
  return known.get(source)!
}
