// What is on show stands in the address, after `#`, which is all that a page from disk may change of it.
import type { TestRecord } from '../../run.js'

/** Each is empty where nothing is chosen. */
export interface Address {
  test: string
  filter: string
  search: string
}

export function readAddress(): Address {
  const given = new URLSearchParams(location.hash.slice(1))
  return { test: given.get('test') ?? '', filter: given.get('filter') ?? '', search: given.get('search') ?? '' }
}

/** A `step` is one that Back undoes. */
export function writeAddress(changes: Partial<Address>, as: 'step' | 'correction'): void {
  const chosen = Object.entries({ ...readAddress(), ...changes }).filter(([, value]) => value !== '')
  const hash = `#${new URLSearchParams(chosen)}`
  if (hash !== (location.hash || '#')) history[as === 'step' ? 'pushState' : 'replaceState'](null, '', hash)
}

/** A test goes by its names, so that a link holds for the next run too. Where two share them, their files tell them apart. */
export function idsOf(tests: TestRecord[]): Map<TestRecord, string> {
  const ids = new Map<TestRecord, string>()
  const taken = new Map<string, number>()
  const take = (id: string): number => taken.set(id, (taken.get(id) ?? 0) + 1).get(id)!
  for (const test of tests) {
    const name = test.names.join('/')
    const id = take(name) === 1 ? name : [test.project, test.file, name].filter(Boolean).join(':')
    const times = id === name ? 1 : take(id)
    ids.set(test, times === 1 ? id : `${id}:${times}`)
  }
  return ids
}
