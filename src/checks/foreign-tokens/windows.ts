import type { Location } from '../../core/location.js'
import { seededRandom } from '../../core/random.js'
import { copyOf, type Stretch } from './stretches.js'

export interface Window {
  ids: number[]
  /** Of its first id. */
  location: Location
  /** Drawn at random. The lowest are kept, so a sample stays even when it is thinned or merged. */
  rank: number
}

export interface FileSample {
  /** How many ids it was drawn from. */
  seen: number
  windows: Window[]
}

const WIDTH = 128
/** The first and the last id of a window are never judged. */
export const NARROWEST = 4
/** In ids: of one file, and of all files together unless that would leave each too few. */
const [MOST_OF_A_FILE, FEWEST_OF_A_FILE, MOST_OF_ALL] = [2 ** 13, 2 ** 11, 2 ** 18]

/** An even sample of one file's ids, in bounded memory. */
class Reservoir implements FileSample {
  seen = 0
  windows: Window[] = []
  private held = 0
  private highestRank = 1
  private readonly random = seededRandom(0)

  add(stretch: Stretch, most: number): void {
    const { ids, from, to } = stretch
    this.seen += to - from
    for (let at = from; at + NARROWEST <= to; at += WIDTH) {
      const [rank, end] = [this.random(), Math.min(at + WIDTH, to)]
      if (rank > this.highestRank) continue
      const isPadding = ids[at] === ids[at + 1] && ids[at] === ids[end - 1]
      if (!isPadding) this.keep({ ids: copyOf(ids, at, end), location: stretch.locate(at), rank }, most)
    }
  }

  keep(window: Window, most: number): void {
    if (window.rank > this.highestRank) return
    this.windows.push(window)
    this.held += window.ids.length
    if (this.held > 2 * most) this.thin(most)
  }

  thin(most: number): void {
    const { windows } = this
    windows.sort((a, b) => a.rank - b.rank)
    while (this.held > most) {
      const { ids, rank } = windows.pop()!
      this.held -= ids.length
      this.highestRank = rank
    }
  }
}

/** Windows of ids from all over each file. Ids that are in no file count as the file ''. */
export class WindowSample {
  private readonly files = new Map<string, Reservoir>()
  private most = MOST_OF_A_FILE

  add(stretch: Stretch): void {
    this.of(stretch.locate(stretch.from).file ?? '').add(stretch, this.most)
  }

  merge(later: [file: string, FileSample][]): void {
    for (const [file, { seen, windows }] of later) {
      const reservoir = this.of(file)
      reservoir.seen += seen
      for (const window of windows) reservoir.keep(window, this.most)
    }
  }

  toJSON(): [file: string, FileSample][] {
    return Array.from(this.files, ([file, reservoir]) => {
      reservoir.thin(this.most)
      return [file, { seen: reservoir.seen, windows: reservoir.windows }]
    })
  }

  private of(file: string): Reservoir {
    const { files } = this
    if (!files.has(file)) files.set(file, new Reservoir())
    if (files.size * this.most > MOST_OF_ALL && this.most > FEWEST_OF_A_FILE) {
      this.most /= 2
      for (const reservoir of files.values()) reservoir.thin(this.most)
    }
    return files.get(file)!
  }
}
