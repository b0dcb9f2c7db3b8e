"""A mail server on loopback that wants a password, and appends each mail's subject and text to one file."""
import asyncio, email, email.policy, os, socket
from aiosmtpd.smtp import SMTP, AuthResult


class Inbox:
    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        text = " ".join(mail.get_body(("plain",)).get_content().split())
        with open("/var/inbox", "a") as inbox:
            inbox.write(f"{mail['subject']} | {text}\n")
        return "250 OK"


def log_in(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"me", b"open sesame"), handled=False)


async def serve(listener):
    session = lambda: SMTP(Inbox(), hostname="vps1", authenticator=log_in, auth_required=True, auth_require_tls=False)
    server = await asyncio.get_running_loop().create_server(session, sock=listener)
    await server.serve_forever()


listener = socket.create_server(("127.0.0.1", 2525))
if os.fork() == 0:
    asyncio.run(serve(listener))
