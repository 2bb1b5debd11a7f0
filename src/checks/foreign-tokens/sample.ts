import type { Found } from '../../core/report.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { addedBos, findMissingBos } from './bos.js'
import { findForeignTokens } from './foreign.js'
import { StartCounter, type Delimiters, type Starts } from './starts.js'
import type { Stretch } from './stretches.js'
import { WindowSample, type FileSample } from './windows.js'

/** Plain JSON. Without a `bosId`, the starts of documents are not looked at. */
export type SampleSettings = Partial<Delimiters>

/** A sample as plain JSON. */
export interface Sampled {
  files: [file: string, FileSample][]
  starts?: Starts
}

export async function sampleSettings(
  tokenizer: LoadedTokenizer,
  known: Omit<Delimiters, 'bosId'>,
): Promise<SampleSettings> {
  const bosId = await addedBos(tokenizer)
  // One that also ends documents stands between them either way, and one that pads cannot be told from padding.
  return { ...known, bosId: bosId === known.eosId || bosId === known.padId ? undefined : bosId }
}

/** Keeps what it takes to tell whether a tokenizer made these ids. Only `judge` needs that tokenizer. */
export class IdSample {
  private readonly windows = new WindowSample()
  private readonly counter: StartCounter | undefined

  constructor({ bosId, ...others }: SampleSettings) {
    if (bosId !== undefined) this.counter = new StartCounter({ bosId, ...others })
  }

  add(stretches: Iterable<Stretch>): void {
    for (const stretch of stretches) {
      this.windows.add(stretch)
      this.counter?.add(stretch)
    }
  }

  merge(later: IdSample | Sampled): this {
    const { files, starts } = 'files' in later ? later : later.toJSON()
    this.windows.merge(files)
    if (starts) this.counter?.merge(starts)
    return this
  }

  toJSON(): Sampled {
    return { files: this.windows.toJSON(), starts: this.counter?.starts }
  }

  /** The findings `foreign-tokens` and `bos-missing`, and a note that states the sample. */
  async judge(tokenizer: LoadedTokenizer, signal?: AbortSignal): Promise<{ findings: Found[]; notes: string[] }> {
    const { files, starts } = this.toJSON()
    const { findings, note } = await findForeignTokens(files, tokenizer, signal)
    // In the ids of another tokenizer, this one's BOS and EOS mean nothing.
    if (starts && findings.length === 0) findings.push(...(await findMissingBos(starts, tokenizer)))
    return { findings, notes: [note] }
  }
}
