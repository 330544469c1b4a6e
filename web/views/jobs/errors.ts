import { api, type DeviceRecord, request, toApiError } from "@/api";
import { draftOf, type Field } from "./request";

// The messages by the name of their field. One that belongs to no field is under "".
export type Errors = Map<string, string>;

// The service names fields as the API does, and quotes its examples for JSON.
function inFormWords(message: string, fields: Field[]): string {
  return message
    .replace(/^labels\./, "The label ")
    .replace(/Write it like.*/, (advice) => advice.replaceAll('"', ""))
    .replace(/"[^"]*"|\w+(\.\w+)?/g, (word: string, _, at: number) => {
      const isName = at === 0 || /_|^(n|dtype)$/.test(word);
      const field = isName && fields.find(({ name }) => `.${name}`.endsWith(`.${word}`));
      const label = field ? field.label.replace(/ \(.*/, "") : word;
      return field && at > 0 ? label.toLowerCase() : label;
    });
}

// The service reports one error at a time, so this checks the job again without each bad field.
export async function errorsInForm(device: DeviceRecord, alias: string): Promise<Errors> {
  const errors: Errors = new Map();
  for (;;) {
    const { job, fields, error } = draftOf(device, alias, errors);
    try {
      if (error) throw error;
      await request(api(["jobs"], { dry_run: "true" }), {
        method: "POST",
        body: JSON.stringify(job),
      });
      return errors;
    } catch (thrown) {
      const { field, message } = toApiError(thrown);
      const path = field?.replace(/^labels\..*/s, "labels");
      const name = fields.find((each) => each.name === path)?.name ?? "";
      if (errors.has(name)) return errors;
      errors.set(name, inFormWords(message, fields));
    }
  }
}
