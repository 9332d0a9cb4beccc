/** Returns a function that runs tasks one after another, whether or not earlier ones fail. */
export function serial(): <T>(task: () => T | PromiseLike<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => undefined);
    return result;
  };
}
