import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import type { SnapshotTarget } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError } from '../../core/errors.js'
import { finding, type Found, type Summary } from '../../core/report.js'
import { isRecord } from '../../core/values.js'
import { writeAtomically } from '../../core/write.js'
import { displayPath, unreadable } from '../../io/paths.js'
import { parseJsonAt } from '../../io/text/json-value.js'

const UPDATE = 'If it was edited or merged by hand, write it again with -u.'

/** JSON Lines: a header with the kind and version, then one line for each item, so that a review shows which changed. */
export class SnapshotFile {
  readonly name: string

  constructor(
    private readonly target: SnapshotTarget,
    private readonly header: { snapshot: string; version: number },
    private readonly noun = 'snapshot',
  ) {
    this.name = displayPath(target.path)
  }

  /** Writes the file where Vitest's rules say so, and else compares with it. Returns the parts of a report. */
  async settle(
    items: () => object[],
    isValid: (item: Record<string, unknown>) => boolean,
    compare: (stored: Entry<Record<string, unknown>>[]) => Found[],
  ): Promise<Pick<Summary, 'measured' | 'metrics' | 'findings'>> {
    const { mode } = this.target
    const exists = existsSync(this.target.path)
    if (mode === 'all' || (mode === 'new' && !exists)) {
      await this.write(items())
      return { measured: `wrote ${this.name}; review and commit it`, metrics: { written: true }, findings: [] }
    }
    const advice = {
      cause: 'In CI, Vitest writes no snapshots.',
      fix: 'Run the test on your own machine, and commit the file.',
    }
    const findings = exists
      ? compare(await this.read(isValid))
      : [finding('snapshot-mismatch', { summary: `${this.name} is missing`, ...advice })]
    return { measured: findings[0]?.summary ?? 'all match', metrics: { written: false }, findings }
  }

  /** Under `-u` a damaged line is left out, as the file is about to be written again. */
  async read(isValid: (item: Record<string, unknown>) => boolean): Promise<Entry<Record<string, unknown>>[]> {
    return (await this.linesAfterHeader()).flatMap((line, i) => {
      if (line.trim() === '') return []
      const location = { file: this.name, line: i + 2 }
      try {
        const value = parseJsonAt(line, location, UPDATE)
        if (isRecord(value) && isValid(value)) return [{ value, location }]
        throw new InputError(`This line is not an item of a ${this.noun}.`, { location, fix: UPDATE })
      } catch (error) {
        if (this.target.mode === 'all') return []
        throw error
      }
    })
  }

  async write(items: object[]): Promise<void> {
    // Not even -u may overwrite a file that is something else, or a snapshot from a later release.
    if (existsSync(this.target.path)) await this.linesAfterHeader()
    const lines = [this.header, ...items].map(
      (item) => `${JSON.stringify(item).replace(/(?! )[\p{C}\p{Z}]/gu, spellOut)}\n`,
    )
    await writeAtomically(this.target.path, (draft) => writeFile(draft, lines))
  }

  private async linesAfterHeader(): Promise<string[]> {
    const text = await readFile(this.target.path, 'utf8').catch((error: unknown) =>
      Promise.reject(unreadable(this.name, error)),
    )
    const [first = '', ...rest] = text.replace(/^\ufeff/, '').split('\n')
    const location = { file: this.name, line: 1 }
    const [, kind, version] = /^\{\s*"snapshot":\s*"([^"]*)",\s*"version":\s*(\d+)/.exec(first) ?? []
    if (kind !== this.header.snapshot && text.trim() !== '') {
      throw new InputError(
        `This file is not a ${this.noun}${this.noun === 'snapshot' ? ` of the kind ${this.header.snapshot}` : ''}.`,
        {
          location,
          fix: 'Name another file, or remove this one.',
        },
      )
    }
    if (Number(version) > this.header.version) {
      throw new InputError(
        `This ${this.noun} has version ${version}, and this release reads up to ${this.header.version}.`,
        { location, fix: 'Upgrade vitest-llm-data.' },
      )
    }
    return rest
  }
}

/** As JSON escapes, so that a reviewer sees what cannot be seen. */
function spellOut(character: string): string {
  return character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('')
}

/** What a snapshot stores in place of a value under `redact`. */
export function sha256(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex')
}
