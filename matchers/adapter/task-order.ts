/** Tests and suites in the order of their file, which `sequence.shuffle` changes. */
export function asDeclared<Task extends { id: string }>(tasks: readonly Task[]): Task[] {
  return tasks.toSorted((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }))
}
