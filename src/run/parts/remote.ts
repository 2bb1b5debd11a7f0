import { deserialize } from 'node:v8'
import type { RunContext } from '../../core/context.js'
import type { Executor, Task } from '../../core/executor.js'
import { outcomeOf, workOf, type Outcome, type Team } from './team.js'
import type { Answer } from './work.js'

/** A node sends each as text. */
export async function* answersOn(executor: Executor, tasks: Task[], context: RunContext): AsyncIterable<Answer> {
  for await (const text of executor.run(tasks, context))
    yield deserialize(Buffer.from(text as string, 'base64')) as Answer
}

/** Each file is one task. To hash or to divide it, this machine would have to read it. */
export async function* remoteOutcomes(team: Team, context: RunContext): AsyncIterable<Outcome> {
  const { listing, members, executor } = team
  const tasks: Task[] = []
  for (const file of listing.files) {
    const path = await file.fetch(context.signal)
    tasks.push({ name: file.name, paths: [path], input: workOf(team, members, file, path) })
  }
  let index = 0
  for await (const answer of answersOn(executor!, tasks, context))
    yield outcomeOf(index, listing.files[index++]!, members, answer)
}
