/** A seeded stream of numbers in [0, 1), the same on every platform: a Weyl sequence through a 32-bit mixer. */
export function seededRandom(seed: number): () => number {
  let state = mix(seed ^ mix(Math.floor(seed / 2 ** 32)))
  return () => {
    state = (state + 0x9e3779b9) | 0
    return (mix(state) >>> 0) / 2 ** 32
  }
}

function mix(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b)
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35)
  return value ^ (value >>> 16)
}
