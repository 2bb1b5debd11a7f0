import { expect, test } from 'vitest'

if (process.env.UNLOADABLE) throw new Error('SECRET at the top')

test('a batch', () => expect({ input_ids: [[1, 2]] }).toHaveBatchShape())
