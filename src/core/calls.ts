// For a program in another process, whose calls are declared as the methods of `Of`.
export type Request<K extends keyof Of, Of> = Of[K] extends (request: infer R) => unknown ? R : never
export type Answer<K extends keyof Of, Of> = Of[K] extends (request: never) => infer A ? A : never
