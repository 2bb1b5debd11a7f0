import { expect, test } from 'vitest'
import { eachPlace, Places } from '../../dist/src/core/places.js'
import { seededRandom } from '../../dist/src/core/random.js'

function scattered(seed, count) {
  const random = seededRandom(seed)
  const upTo = (most) => Math.floor(random() * most)
  let [line, file] = [0, 0]
  return Array.from({ length: count }, (_, i) => {
    if (upTo(3000) === 0) file++
    line += 1 + upTo(3)
    if (upTo(10) > 0) return { file: `${file}.jsonl`, line }
    return [{ batch: i, row: upTo(4) }, { file: 'a.bin', position: 2 ** 40 + i }, { note: `id ${i}` }][upTo(3)]
  })
}

test.each([1, 2, 3])('places come back as they went in, also through JSON and a merge (seed %i)', (seed) => {
  const given = [...scattered(seed, 5000), ...Array.from({ length: 9000 }, (_, i) => ({ row: i * (i % 7) + i }))]
  const [first, second] = [new Places(), new Places()]
  given.forEach((place, i) => (i < 3000 ? first : second).add(place))
  first.merge(JSON.parse(JSON.stringify(second)))
  first.add({ line: 1 })
  const distinct = given.filter((place, i) => JSON.stringify(place) !== JSON.stringify(given[i - 1]))
  expect([...eachPlace(first.stretches)]).toEqual([...distinct, { line: 1 }])
})

test('rows that follow each other take no room, and scattered ones under two bytes each', () => {
  const [all, some, random] = [new Places(), new Places(), seededRandom(0)]
  for (let line = 1; line <= 200_000; line++) {
    all.add({ file: 'a.jsonl', line })
    if (random() < 0.5) some.add({ file: 'a.jsonl', line })
  }
  expect(JSON.stringify(all).length).toBeLessThan(100)
  expect(JSON.stringify(some).length).toBeLessThan(200_000)
})
