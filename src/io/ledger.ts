import type { Faults } from '../core/faults.js'
import { agreeOn, NeedsWhole, type Part } from '../core/part.js'
import { checkRows } from './expect-rows.js'
import { FILE_FAULTS } from './file-faults.js'
import type { FileKinds } from './kinds.js'
import type { DataFile } from './paths.js'
import { kindsFor } from './read-files.js'
import type { RowFiles } from './source.js'

export type PartFacts = Pick<Part, 'opening' | 'rows' | 'assumed'>

/** Judges a source as a whole, as `readFiles` does, from what each of its parts has seen. */
export class SourceLedger {
  private readonly kinds: FileKinds
  private readonly assumed = new Map<string, unknown>()
  private rows = 0

  constructor(
    private readonly source: RowFiles,
    private readonly isAlone: boolean,
    private readonly faults: Faults,
  ) {
    this.kinds = kindsFor(source.options)
  }

  /** Call with each part, in order. */
  agree({ assumed }: PartFacts): void {
    for (const [what, value] of assumed) agreeOn(this.assumed, what, value)
  }

  /** The same, for one that was read to its end. */
  add({ name, slice }: DataFile, { opening, rows }: PartFacts): void {
    if (!slice?.from) {
      if (slice?.to !== undefined && !opening?.isRecognised) throw new NeedsWhole(`${name} starts with other rows`)
      if (opening) this.kinds.begin(opening)
      else if (!this.isAlone) this.faults.addFile(FILE_FAULTS.empty, { location: { file: name } })
    }
    if (rows > 0) this.kinds.count(rows)
    this.rows += rows
  }

  finish(): void {
    if (this.rows === 0) throw new NeedsWhole('no row was found')
    this.kinds.report(this.faults)
    checkRows(this.source.description, this.rows, this.source.options.expect?.rows)
  }
}
