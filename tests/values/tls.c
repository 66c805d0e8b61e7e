/* A request and its answer over TLS on loopback. Without a certificate, so that it needs no files.
 */
#include <arpa/inet.h>
#include <openssl/ssl.h>
#include <pthread.h>

static const char request[] = "GET /\0\xff HTTP/1.0\r\n\r\n", answer[] = "200 OK";

static SSL *session(int fd)
{
	SSL *ssl = SSL_new(SSL_CTX_new(TLS_method()));

	SSL_set_max_proto_version(ssl, TLS1_2_VERSION);
	SSL_set_cipher_list(ssl, "AECDH:@SECLEVEL=0");
	SSL_set_fd(ssl, fd);
	return ssl;
}

static void *serve(void *listener)
{
	SSL *ssl = session(accept(*(int *)listener, NULL, NULL));
	char into[100];

	if (SSL_accept(ssl) == 1 && SSL_read(ssl, into, sizeof(into)) > 0)
		SSL_write(ssl, answer, sizeof(answer) - 1);
	shutdown(SSL_get_fd(ssl), SHUT_RDWR);
	return NULL;
}

int main(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);
	pthread_t server;
	char into[100];

	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) || connect(fd, (void *)&address, size) ||
	    pthread_create(&server, NULL, serve, &listener))
		return 1;

	SSL *ssl = session(fd);

	if (SSL_connect(ssl) != 1 || SSL_write(ssl, request, sizeof(request) - 1) <= 0)
		return 2;
	while (SSL_read(ssl, into, sizeof(into)) > 0)
		continue;
	return pthread_join(server, NULL);
}
