import type { Passage } from '../common/passages.js'
import { HashTable, Numbers, type Hash } from '../common/tables.js'

/** From a hash to the passages that have it. */
export class Postings {
  private readonly keys = new HashTable()
  private readonly passages: Passage[] = []
  // Linked lists: for each key its first link, and for each link a passage and the next link.
  private readonly heads = new Numbers()
  private readonly targets = new Numbers()
  private readonly nexts = new Numbers()
  private keyCount = 0
  private links = 0

  /** With `everyRow`, each passage of a hash is handed out, and once only. Without, the first is, every time. */
  constructor(private readonly everyRow: boolean) {}

  add(hash: Hash, passage: Passage): void {
    const key = this.keys.add(hash, this.keyCount + 1)
    if (key > this.keyCount) this.keyCount = key
    else if (!this.everyRow) return
    if (this.passages.at(-1) !== passage) this.passages.push(passage)
    this.targets.set(++this.links, this.passages.length - 1)
    this.nexts.set(this.links, this.heads.get(key))
    this.heads.set(key, this.links)
  }

  /** Undefined if there are none. */
  take(hash: Hash): Passage[] | undefined {
    const key = this.keys.get(hash)
    if (key === 0) return undefined
    const found: Passage[] = []
    for (let link = this.heads.get(key); link !== 0; link = this.nexts.get(link))
      found.push(this.passages[this.targets.get(link)]!)
    if (this.everyRow) this.heads.set(key, 0)
    return found
  }
}
