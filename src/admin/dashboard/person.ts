/** Who is logged in. The API enforces roles; pages only leave out what it would refuse. */
import { get } from "./api.ts";

const ROLES = ["viewer", "reviewer", "admin"] as const;

interface Person {
  name: string;
  role: typeof ROLES[number];
}

let person: Person;

export const loadPerson = async (): Promise<Person> => person = await get<Person>("/api/me");
export const may = (role: Person["role"]): boolean => ROLES.indexOf(person.role) >= ROLES.indexOf(role);
