import { ensure } from '../damage.js'

/** A FlatBuffers table, read with bounds checks. Fields are named by their number in the schema. */
export class FlatTable {
  constructor(
    private readonly bytes: Buffer,
    readonly position = bytes.readUInt32LE(0),
  ) {}

  byte(field: number): number {
    const at = this.find(field)
    return at ? this.bytes.readUInt8(at) : 0
  }

  long(field: number): number {
    const at = this.find(field)
    return at ? Number(this.bytes.readBigInt64LE(at)) : 0
  }

  table(field: number): FlatTable | undefined {
    const at = this.find(field)
    return at ? this.follow(at) : undefined
  }

  tables(field: number): FlatTable[] {
    return this.vector(field, 4).map((at) => this.follow(at))
  }

  /** A vector of structs, each as its bytes. */
  structs(field: number, size: number): Buffer[] {
    return this.vector(field, size).map((at) => this.bytes.subarray(at, at + size))
  }

  private vector(field: number, size: number): number[] {
    const at = this.find(field)
    if (!at) return []
    const start = at + this.bytes.readUInt32LE(at) + 4
    const length = this.bytes.readUInt32LE(start - 4)
    ensure(start + length * size <= this.bytes.length, 'A list in the metadata is longer than the metadata.')
    return Array.from({ length }, (_, i) => start + i * size)
  }

  private follow(at: number): FlatTable {
    return new FlatTable(this.bytes, at + this.bytes.readUInt32LE(at))
  }

  private find(field: number): number {
    const layout = this.position - this.bytes.readInt32LE(this.position)
    const slot = 4 + field * 2
    const offset = slot < this.bytes.readInt16LE(layout) ? this.bytes.readInt16LE(layout + slot) : 0
    return offset && this.position + offset
  }
}
