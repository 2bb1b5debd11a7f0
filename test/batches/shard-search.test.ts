import { expect, test } from 'vitest'
import { scanShard } from '../../dist/src/checks/shards/scan.js'
import { fileWith } from '../support/index.ts'
import { bytesOf } from '../support/shards.ts'

const scan = (ids, dtype, options = {}) =>
  scanShard(
    { name: 'a.bin', path: fileWith('a.bin', bytesOf(ids, dtype)), dtype },
    { vocabularySize: 1000, eosId: 1, ...options },
  )
const positions = (tally) => tally.cases.map(({ location }) => location.position)
const text = (length) => Array.from({ length }, (_, i) => 20 + i)
/** Two blocks of the narrowest ids, and part of a third. */
const LENGTH = 133

test.for([
  ['uint16', 1000],
  ['uint16', 65535],
  ['uint32', 2 ** 31],
  ['uint32', 2 ** 16 + 1],
  ['int32', -1],
  ['int64', 1000],
  ['int64', -100],
  ['int64', 2 ** 32 + 1],
])('%s: the value %i and an end token are found at every place', async ([dtype, value]) => {
  for (let at = 0; at < LENGTH; at++) {
    const end = (at + 7) % LENGTH
    const result = await scan(text(LENGTH).with(at, value).with(end, 1), dtype)
    expect([positions(result.outside), result.delimiters]).toEqual([[at], 1])
  }
})

test.for(['uint16', 'int32', 'int64'])('%s: 16 zeros are found at every place, and 15 are not', async (dtype) => {
  for (let at = 0; at <= LENGTH - 16; at++) {
    const unfilled = async (count) => positions((await scan(text(LENGTH).fill(0, at, at + count), dtype)).unfilled)
    expect([await unfilled(16), await unfilled(15)]).toEqual([[at], []])
  }
})

test('zeros are counted across the end of a piece', async () => {
  const ids = Array(2 ** 18 + 50).fill(30)
  for (const before of [1, 2, 15]) {
    const at = 2 ** 18 - before
    expect(positions((await scan(ids.slice().fill(0, at, at + 16), 'uint16')).unfilled)).toEqual([at])
  }
})

test.for([null, 70_000, 65_535])('the highest id of 16 bits is sound, with the end token %s', async (eosId) => {
  const result = await scan([65_535, 30, 65_535], 'uint16', { vocabularySize: 100_000, eosId })
  expect([result.outside.count, result.delimiters]).toEqual([0, eosId === 65_535 ? 2 : 0])
})

test('what a longer shard left in memory is not found in the next', async () => {
  expect((await scan(Array(LENGTH).fill(5000), 'int64')).outside.count).toBe(1)
  expect((await scan(text(5), 'int64')).outside.count).toBe(0)
  expect((await scan(text(5), 'uint16')).outside.count).toBe(0)
})
