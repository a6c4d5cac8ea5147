/** Python that runs in Spark's driver is bundled as text. */
declare module "*.py?raw" {
  const source: string;
  export default source;
}
