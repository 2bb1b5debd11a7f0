// Millions of small numbers as short strings: LEB128, in base64. The report's page runs this too, so it uses no Node API.

export function packIndexes(indexes: Iterable<number>): string {
  let bytes = ''
  for (let rest of indexes) {
    for (; rest > 0x7f; rest >>>= 7) bytes += String.fromCharCode((rest & 0x7f) | 0x80)
    bytes += String.fromCharCode(rest)
  }
  return btoa(bytes)
}

export function unpackIndexes(packed: string): number[] {
  const bytes = atob(packed)
  const indexes: number[] = []
  for (let i = 0, index = 0, shift = 0; i < bytes.length; i++) {
    const byte = bytes.charCodeAt(i)
    index |= (byte & 0x7f) << shift
    shift += 7
    if (byte > 0x7f) continue
    indexes.push(index)
    index = shift = 0
  }
  return indexes
}
