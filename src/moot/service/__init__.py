"""What a server and a worker share: a folder of teams, and chats that are looked after until they rest."""
