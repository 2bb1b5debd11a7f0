/** The bytes are not what their format says. The message completes "The file is damaged: …". */
export class Damage extends Error {}

/** One protobuf message. As the format has it, the last value of a field counts. */
export class Message {
  private readonly fields = new Map<number, (number | Buffer)[]>()

  constructor(bytes: Buffer) {
    let at = 0
    function take(length: number): Buffer {
      if (length < 0 || length > bytes.length - at) throw new Damage('it ends in the middle of a field')
      return bytes.subarray(at, (at += length))
    }
    /** Its low 32 bits, signed, which is all that an int32 has. */
    function varint(): number {
      for (let shift = 0, value = 0; shift < 70; shift += 7) {
        const byte = bytes[at++]
        if (byte === undefined) throw new Damage('it ends in the middle of a field')
        if (shift < 32) value |= (byte & 127) << shift
        if (byte < 128) return value
      }
      throw new Damage('a number in it is too long')
    }
    function valueOf(wireType: number): number | Buffer {
      if (wireType === 0) return varint()
      if (wireType === 1) return take(8)
      if (wireType === 2) return take(varint())
      if (wireType === 5) return take(4).readFloatLE()
      throw new Damage('it is not in the protobuf format')
    }
    while (at < bytes.length) {
      const tag = varint()
      const values = this.fields.get(tag >>> 3) ?? []
      values.push(valueOf(tag & 7))
      this.fields.set(tag >>> 3, values)
    }
  }

  number(field: number): number | undefined {
    const value = this.fields.get(field)?.at(-1)
    if (typeof value === 'object') throw new Damage(`field ${field} is not a number`)
    return value
  }

  bytes(field: number): Buffer | undefined {
    return this.repeated(field).at(-1)
  }

  repeated(field: number): Buffer[] {
    const values = this.fields.get(field) ?? []
    if (values.some((value) => typeof value === 'number')) throw new Damage(`field ${field} is a number`)
    return values as Buffer[]
  }

  message(field: number): Message | undefined {
    const parts = this.repeated(field)
    return parts.length > 0 ? new Message(Buffer.concat(parts)) : undefined
  }
}
