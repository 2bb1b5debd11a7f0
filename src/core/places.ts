import { deflateRawSync, inflateRawSync } from 'node:zlib'
import type { Place, Stretch } from './location.js'

const NUMBERS = ['line', 'fileRow', 'loader', 'batch', 'row', 'position'] as const
const RUN = NUMBERS.length + 1
const FULL = 1024 * RUN
const ABSENT = -1
const steps = NUMBERS.map(() => 0)

/** Any number of places, in order, in little memory. Its stretches are plain JSON. */
export class Places {
  readonly stretches: Stretch[] = []
  #open: (Stretch & { runs: number[] }) | undefined
  readonly #last = NUMBERS.map(() => ABSENT)

  add(place: Place): void {
    const { file, note } = place
    const last = this.#last
    if (!this.#open || this.#open.file !== file || this.#open.note !== note) {
      this.stretches.push((this.#open = { file, note, runs: [] }))
      last.fill(ABSENT)
    }
    const { runs } = this.#open
    const numbers = [place.line, place.fileRow, place.loader, place.batch, place.row, place.position]
    const latest = runs.length - NUMBERS.length
    let [isSame, goesOn] = [latest > 0, latest > 0]
    for (let i = 0; i < numbers.length; i++) {
      const step = (steps[i] = (numbers[i] ?? ABSENT) - last[i]!)
      last[i]! += step
      isSame &&= step === 0
      goesOn &&= step === runs[latest + i]
    }
    if (isSame) return
    if (goesOn) runs[latest - 1]!++
    else if (runs.push(1, ...steps) === FULL) {
      this.stretches.at(-1)!.runs = deflateRawSync(runs.join()).toString('base64')
      this.#open = undefined
    }
  }

  merge({ stretches }: Pick<Places, 'stretches'>): void {
    for (const stretch of stretches) this.stretches.push({ ...stretch, runs: stretch.runs.slice() })
    this.#open = undefined
  }
}

export function* eachPlace(stretches: readonly Stretch[]): Generator<Place> {
  for (const { file, note, runs: stored } of stretches) {
    const runs =
      typeof stored === 'string'
        ? String(inflateRawSync(Buffer.from(stored, 'base64')))
            .split(',')
            .map(Number)
        : stored
    const numbers = NUMBERS.map(() => ABSENT)
    for (let run = 0; run < runs.length; run += RUN) {
      for (let left = runs[run]!; left > 0; left--) {
        const place: Place = { file, note }
        NUMBERS.forEach((name, i) => (numbers[i]! += runs[run + 1 + i]!) !== ABSENT && (place[name] = numbers[i]))
        yield place
      }
    }
  }
}
